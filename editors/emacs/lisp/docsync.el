;;; docsync.el --- Conversations with AI agents inside a Markdown file  -*- lexical-binding: t -*-

;; Version: 1.0
;; Package-Requires: ((emacs "28.1") (websocket "1.13"))

;;; Commentary:

;; Type a prompt, press one key, and keep typing while the answer streams into
;; the buffer.  Start with `docsync-new'.  `docsync-auto-mode' attaches a
;; conversation when it is visited, and `docsync-mode' lists the keys.
;;
;; This file loads the whole package, and has the commands that only look.

;;; Code:

(unless (require 'websocket nil t)
  (user-error "The docsync package needs websocket.el: run M-x package-install RET websocket"))

(require 'docsync-approval)
(require 'docsync-conversations)
(require 'docsync-mentions)
(require 'docsync-review)
(require 'docsync-turn)

(defun docsync-status ()
  "Show the state, the agent's plan and the last notice, and keep them up to date."
  (interactive)
  (docsync-target-command (docsync-status-open)))

(defun docsync-diff ()
  "Show what the next turn would see."
  (interactive)
  (docsync-target-command
    (let ((result (docsync-link-fetch "doc/diff")))
      (if (plist-get result :no_changes)
          (docsync-show-say "nothing new")
        (pop-to-buffer (docsync-review-diff-buffer "*docsync diff*" (plist-get result :diff)))))))

(defun docsync-show ()
  "Show the last turn's record: its messages, tools, notices and usage."
  (interactive)
  (docsync-target-command
    (let ((text (docsync-show-await
                 (lambda (callback) (docsync-program-text (list "show" docsync-state-file) callback)))))
      (pop-to-buffer (docsync-show-fill "*docsync record*" text)))))

(provide 'docsync)
;;; docsync.el ends here
