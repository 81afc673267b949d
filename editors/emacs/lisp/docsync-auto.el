;;; docsync-auto.el --- Attach conversations as they are visited  -*- lexical-binding: t -*-

;;; Commentary:

;; This is all that is loaded at startup.  The rest comes with the first
;; Markdown file.

;;; Code:

(defgroup docsync nil
  "Conversations with AI agents inside a Markdown file."
  :group 'tools)

(autoload 'docsync-target-consider "docsync")
(autoload 'docsync-mode "docsync" "Hold a conversation with an agent in this buffer's file." t)
(autoload 'docsync-new "docsync" "Start a conversation in a file." t)
(autoload 'docsync-list "docsync" "Pick one of the work tree's conversations." t)
(autoload 'docsync-run "docsync" "Send the prompt." t)
(autoload 'docsync-command-map "docsync" "The keys of docsync's commands." nil 'keymap)

(defvar docsync-auto-map
  (let ((map (make-sparse-keymap)))
    (define-key map (kbd "C-c RET") #'docsync-run)
    map)
  "The keys in every Markdown buffer, unless they would hide one of yours.
So the run key works before the daemon has said that a file is a conversation.")

(defvar-local docsync-auto--has-keys nil
  "Non-nil where `docsync-auto-map' is in force.")
(add-to-list 'minor-mode-map-alist (cons 'docsync-auto--has-keys docsync-auto-map))

(defvar-local docsync-auto--seen nil
  "The file that this buffer visited when it was last attached.")
(put 'docsync-auto--seen 'permanent-local t)

(defun docsync-auto-markdown-p ()
  "Return non-nil if the current buffer visits a local Markdown file."
  (and buffer-file-name
       (not (file-remote-p buffer-file-name))
       (member (downcase (or (file-name-extension buffer-file-name) "")) '("md" "markdown" "mdx"))
       (not (backup-file-name-p buffer-file-name))))

(defun docsync-auto--note-mode ()
  "Note that this file has been attached.  If the person detaches it, it stays so."
  (when (bound-and-true-p docsync-mode)
    (setq docsync-auto--seen buffer-file-name)))
(add-hook 'docsync-mode-hook #'docsync-auto--note-mode)

(defun docsync-auto--consider ()
  "Look at a buffer that has been visited or saved."
  (when (docsync-auto-markdown-p)
    (unless (key-binding (kbd "C-c RET"))
      (setq docsync-auto--has-keys t))
    ;; A viewer that owned the document would hold every answer up.
    (unless (or buffer-read-only (equal docsync-auto--seen buffer-file-name))
      (when (file-exists-p buffer-file-name)
        (condition-case failure         ; the file is visited all the same
            (docsync-target-consider)
          (error (message "%s" (error-message-string failure))))))))

;;;###autoload
(define-minor-mode docsync-auto-mode
  "Turn `docsync-mode' on in each conversation that is visited."
  :global t
  :group 'docsync
  (dolist (hook '(find-file-hook after-save-hook))
    (if docsync-auto-mode
        (add-hook hook #'docsync-auto--consider)
      (remove-hook hook #'docsync-auto--consider)))
  (dolist (buffer (buffer-list))
    (with-current-buffer buffer
      (if docsync-auto-mode
          (docsync-auto--consider)
        (kill-local-variable 'docsync-auto--has-keys)))))

(provide 'docsync-auto)
;;; docsync-auto.el ends here
