;;; docsync-target.el --- Which conversation a command is for  -*- lexical-binding: t -*-

;;; Commentary:

;; A command in another file goes to the conversation that waits for an
;; approval, else to one at work, else to the last that was used.

;;; Code:

(require 'docsync-auto)
(require 'docsync-mode)

(defvar docsync-target--said-missing nil
  "Non-nil once the person knows that the program was not found.")

(defun docsync-target--ask (callback)
  "Give CALLBACK a problem, or the endpoint if this file is a conversation."
  (docsync-program-run (list "endpoint" "--if-conversation" buffer-file-name)
                       (lambda (problem endpoint)
                         (funcall callback
                                  (unless (equal (plist-get problem :code) "bad_path") problem)
                                  (and (plist-get endpoint :url) endpoint)))))

(defun docsync-target--attach (endpoint)
  "Attach the current buffer to the daemon at ENDPOINT."
  (let ((docsync-link-known-endpoint endpoint))
    (unless docsync-mode (docsync-mode))))

(defun docsync-target-consider ()
  "Attach the current buffer in a moment, if its file is a conversation."
  (let ((file buffer-file-name))
    (docsync-target--ask
     (docsync-state-bind
      (lambda (problem endpoint)
        (cond ((or buffer-read-only (not (equal file buffer-file-name))))
              (endpoint (docsync-target--attach endpoint))
              ((equal (plist-get problem :code) "no_program")
               (unless docsync-target--said-missing (docsync-show-problem problem))
               (setq docsync-target--said-missing t))
              (problem (docsync-show-problem problem))))))))

(defun docsync-target-here ()
  "Return the current buffer if it is a conversation, and attach it if need be."
  (with-current-buffer (or (buffer-base-buffer) (current-buffer))
    (when (and (not docsync-mode) (docsync-auto-markdown-p))
      (when-let* ((endpoint (docsync-show-await #'docsync-target--ask)))
        (docsync-target--attach endpoint)))
    (and docsync-mode (current-buffer))))

(defun docsync-target-named (file)
  "Return the conversation in FILE, and visit it if need be, or return nil."
  (when (or (get-file-buffer file) (file-exists-p file))
    (with-current-buffer (or (get-file-buffer file) (find-file-noselect file))
      (docsync-target-here))))

(defun docsync-target-last ()
  "Return the conversation that was used last, or fail."
  (or (and docsync-mode-last (docsync-target-named docsync-mode-last))
      (car (docsync-state-buffers))
      (docsync-show-fail '(:message "no conversation is open" :hint "Start one with M-x docsync-new."))))

(defun docsync-target-with (&rest keys)
  "Return the most recently used conversation whose status has one of KEYS."
  (seq-find (lambda (buffer)
              (let ((status (buffer-local-value 'docsync-link-status buffer)))
                (seq-some (lambda (key) (plist-get status key)) keys)))
            (docsync-state-buffers)))

(defun docsync-target-find ()
  "Return the conversation that a command in the current buffer is for, or fail."
  (or (docsync-target-here)
      (docsync-target-with :permission)
      (docsync-target-with :agent :turn)
      (docsync-target-last)))

(defmacro docsync-target-command (&rest body)
  "Run BODY as a command, in the buffer of the conversation that it is for."
  (declare (indent 0) (debug t))
  `(docsync-show-command
     (with-current-buffer (docsync-target-find)
       (docsync-mode-touch)
       ,@body)))

(defun docsync-target-visit ()
  "Select a window that has the current buffer."
  (unless (eq (current-buffer) (window-buffer))
    (pop-to-buffer (current-buffer))))

(provide 'docsync-target)
;;; docsync-target.el ends here
