;;; early-init.el --- Lets the tests look into Emacs  -*- lexical-binding: t -*-

;; A line on the socket is a form, and is answered with a line of JSON.  The
;; tests only look that way, and set things up.  What a person does comes as keys.

(require 'json)

;; In an empty home these would keep a compiler busy throughout.
(setq native-comp-deferred-compilation nil
      native-comp-jit-compilation nil
      inhibit-startup-screen t)

(defun test-answer (connection text)
  (let ((pending (concat (process-get connection :pending) text)))
    (process-put connection :pending (unless (string-suffix-p "\n" pending) pending))
    (when (string-suffix-p "\n" pending)
      (let ((answer (condition-case failure
                        (with-current-buffer (window-buffer)
                          (list :value (format "%s" (eval (read pending) t))))
                      (error (list :error (error-message-string failure))))))
        (process-send-string connection (concat (json-encode answer) "\n"))))))

(add-hook 'window-setup-hook
          (lambda ()
            (make-network-process :name "test" :server t :family 'local :service (getenv "TEST_SOCKET")
                                  :coding 'utf-8-unix :noquery t :filter #'test-answer
                                  :log (lambda (_server connection _message)
                                         (set-process-query-on-exit-flag connection nil)))))

(defun test-keys-taken ()
  "Return how many keys have been read, or -1 while a command waits for the daemon."
  (if (bound-and-true-p docsync-moment-blocked) -1 num-nonmacro-input-events))

(defun test-text (file)
  (with-current-buffer (get-file-buffer file)
    (save-restriction (widen) (buffer-string))))

(defun test-messages ()
  (with-current-buffer (messages-buffer) (buffer-string)))

(defun test-offered ()
  "Return the minibuffer's choices, or else the completions that show, one on each line."
  (mapconcat #'identity
             (cond ((minibufferp) (all-completions "" minibuffer-completion-table))
                   ((get-buffer-window "*Completions*")
                    (with-current-buffer "*Completions*" (last (split-string (buffer-string) "\n" t)))))
             "\n"))

(defun test-hint ()
  (mapconcat (lambda (overlay) (or (overlay-get overlay 'after-string) ""))
             (overlays-in (line-beginning-position) (1+ (line-end-position))) ""))

(defun test-look (line)
  (save-excursion
    (goto-char (point-min))
    (forward-line line)
    (mapcar (lambda (overlay) (face-all-attributes (overlay-get overlay 'face) (selected-frame)))
            (overlays-at (point)))))

(defun test-reset ()
  (delete-other-windows)
  (dolist (buffer (buffer-list))
    (when (or (buffer-file-name buffer) (string-prefix-p "*docsync " (buffer-name buffer)))
      (with-current-buffer buffer (set-buffer-modified-p nil))
      (kill-buffer buffer)))
  (when (fboundp 'docsync-show-dismiss) (docsync-show-dismiss))
  (switch-to-buffer "*scratch*")
  (with-current-buffer (messages-buffer)
    (let ((inhibit-read-only t)) (erase-buffer)))
  (redraw-display))
