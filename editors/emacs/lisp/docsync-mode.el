;;; docsync-mode.el --- The minor mode of a conversation's buffer  -*- lexical-binding: t -*-

;;; Commentary:

;; It connects what happens in Emacs to the parts that report and show it.

;;; Code:

(require 'docsync-layout)
(require 'docsync-link)
(require 'docsync-status)

(defvar docsync-command-map
  (let ((map (make-sparse-keymap)))
    (pcase-dolist (`(,key . ,command)
                   '(("i" . docsync-interrupt) ("r" . docsync-retry) ("k" . docsync-cancel)
                     ("a" . docsync-approve) ("q" . docsync-ask)
                     ("." . docsync-prompt) ("n" . docsync-next) ("p" . docsync-previous)
                     ("TAB" . docsync-fold) ("f" . docsync-fold-all) ("c" . docsync-changes)
                     ("u" . docsync-undo) ("U" . docsync-redo) ("l" . docsync-list)
                     ("s" . docsync-status)))
      (define-key map (kbd key) command))
    map)
  "The keys of docsync's commands, after a prefix.")
(fset 'docsync-command-map docsync-command-map)

(defvar docsync-mode-map
  (let ((map (make-sparse-keymap)))
    (define-key map (kbd "C-c RET") 'docsync-run)
    (define-key map (kbd "C-c .") 'docsync-command-map)
    ;; Text mode has this key for spelling.
    (define-key map (kbd "C-M-i") '(menu-item "" completion-at-point :filter docsync-mentions-filter))
    map)
  "The keys in a conversation.")

(defvar docsync-mode-last nil
  "The file of the conversation that was used last.")

(defvar docsync-mode--leaving nil
  "Non-nil while the person's own command ends Emacs.")

(defconst docsync-mode--hooks
  '((after-change-functions . docsync-mirror-report-soon)
    (after-save-hook . docsync-mirror-saved)
    (before-revert-hook . docsync-mirror-before-load)
    (after-revert-hook . docsync-mirror-loaded)
    (post-command-hook . docsync-mode--after-command)
    (after-change-major-mode-hook . docsync-mode--dress)
    (completion-at-point-functions . docsync-mentions-at-point)
    (clone-indirect-buffer-hook . docsync-mode--forget)
    (kill-buffer-hook . docsync-mode--turn-off))
  "The hooks of an attached buffer.")

(define-minor-mode docsync-mode
  "Hold a conversation with an agent in this buffer's file.
The agent sees unsaved text, and its answer streams into the buffer while
you type.  With the mode off, docsync writes to the file instead.

\\{docsync-mode-map}"
  :group 'docsync
  (cond ((not docsync-mode)
         (when docsync-state-id
           ;; An indirect buffer may have a copy of its base's attachment, which is not its own to end.
           (if (buffer-base-buffer) (docsync-mode--forget) (docsync-mode--detach))))
        (docsync-state-id)
        ((or (not buffer-file-name) (file-remote-p buffer-file-name))
         (setq docsync-mode nil)
         (user-error "This buffer has no local file; start a conversation with M-x docsync-new"))
        (t (docsync-mode--attach))))
(put 'docsync-mode 'permanent-local t)

(defun docsync-mode--turn-off ()
  "Detach the current buffer."
  (docsync-mode -1))

(defun docsync-mode-touch ()
  "Note that the current conversation is in use."
  (setq docsync-mode-last docsync-state-file))

(defun docsync-mode--after-command ()
  "Look at what a command has done to the current conversation."
  (cond ((not docsync-state-id))
        ((equal buffer-file-name docsync-state-file)
         (docsync-mode-touch)
         (unless (docsync-shadow-current-p) (docsync-mirror-report-soon)))
        (t (docsync-mode--turn-off))))

(defun docsync-mode--dress ()
  "Suit the buffer to a conversation.  A new major mode undoes this."
  (docsync-status-add-to-mode-line)
  (add-to-invisibility-spec '(docsync-fold . t))
  (setq word-wrap t)
  ;; The daemon knows who has the document, and a question about a lock would take a key.
  (setq-local create-lockfiles nil))

(defun docsync-mode--allow-typing (ask file)
  "Call ASK about the changed FILE, unless the daemon will merge that change."
  (let ((buffer (or (buffer-base-buffer) (current-buffer))))
    ;; A conversation is also current while its text is written to another file.
    (unless (and (equal (buffer-local-value 'docsync-link-role buffer) "owner")
                 (equal (file-truename file) (file-truename (buffer-local-value 'docsync-state-file buffer))))
      (funcall ask file))))

(defun docsync-mode--note-leaving ()
  "Note that the person has agreed to end Emacs."
  (setq docsync-mode--leaving t))

(defun docsync-mode--note-staying ()
  "Note that the last command has not ended Emacs."
  (setq docsync-mode--leaving nil))

(defun docsync-mode--leave ()
  "Close each conversation if the person ends Emacs.
After a signal they have discarded nothing.  Told of no close, the daemon
keeps their typing."
  (let ((connections nil)
        (deadline (+ (float-time) 1)))
    (dolist (buffer (docsync-state-buffers))
      (with-current-buffer buffer
        (if docsync-mode--leaving (push (docsync-link-close) connections) (docsync-mirror-report))))
    (while (and (not (seq-every-p #'docsync-rpc-closed (remq nil connections))) (< (float-time) deadline))
      (accept-process-output nil 0.01))))

(defun docsync-mode--serve (on)
  "Set up what all attached buffers need if ON, and else take it down."
  (docsync-moment-watch on)
  (pcase-dolist (`(,hook . ,function) '((kill-emacs-query-functions . docsync-mode--note-leaving)
                                        (post-command-hook . docsync-mode--note-staying)
                                        (kill-emacs-hook . docsync-mode--leave)))
    (if on (add-hook hook function 90) (remove-hook hook function)))
  (if on
      (advice-add 'ask-user-about-supersession-threat :around #'docsync-mode--allow-typing)
    (advice-remove 'ask-user-about-supersession-threat #'docsync-mode--allow-typing)))

(defun docsync-mode--attach ()
  "Start keeping the daemon up to date with the current buffer."
  (unless (docsync-state-buffers) (docsync-mode--serve t))
  (docsync-state-begin)
  (docsync-file-note)
  (pcase-dolist (`(,hook . ,function) docsync-mode--hooks)
    (docsync-state-add-hook hook function -90))
  (docsync-mode--dress)
  (when (eq (current-buffer) (window-buffer)) (docsync-mode-touch))
  (docsync-link-connect))

(defun docsync-mode--forget ()
  "Make the current buffer an ordinary one, and tell no daemon."
  (pcase-dolist (`(,hook . ,function) docsync-mode--hooks)
    (remove-hook hook function t))
  (docsync-layout-clear)
  (save-restriction
    (widen)
    (remove-overlays nil nil 'invisible 'docsync-fold))
  (kill-local-variable 'create-lockfiles)
  (setq docsync-mode nil)
  (docsync-state-forget))

(defun docsync-mode--detach ()
  "Give the current buffer's file back to the daemon."
  (docsync-link-close)
  (docsync-mode--forget)
  (run-hooks 'docsync-link-status-hook)
  (unless (docsync-state-buffers) (docsync-mode--serve nil)))

(add-hook 'docsync-link-failure-hook #'docsync-mode--turn-off)
(add-hook 'docsync-link-status-hook #'docsync-status-refresh)
(add-hook 'docsync-link-status-hook #'docsync-layout-outdate)
(add-hook 'docsync-mirror-change-functions #'docsync-layout-outdate)

(provide 'docsync-mode)
;;; docsync-mode.el ends here
