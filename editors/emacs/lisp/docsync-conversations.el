;;; docsync-conversations.el --- Make, find and shorten conversations  -*- lexical-binding: t -*-

;;; Commentary:

;; A conversation that is opened from here has point on its prompt line.

;;; Code:

(require 'docsync-choice)
(require 'docsync-motion)
(require 'docsync-outcome)

(defun docsync-conversations--program (&rest arguments)
  "Return the result of the program with ARGUMENTS, or fail."
  (docsync-show-await (lambda (callback) (docsync-program-run arguments callback))))

(defun docsync-conversations--open (file)
  "Visit the conversation FILE, with point on its prompt line."
  (find-file file)
  (when (docsync-target-here)
    (docsync-mode-touch)
    (docsync-motion-to-prompt (docsync-layout-now))))

(defun docsync-conversations--local (file)
  "Return the absolute name of FILE, or fail if it is on another machine."
  (when (file-remote-p (expand-file-name file))
    (docsync-show-fail '(:message "docsync works only on local files" :hint "Run Emacs on that machine.")))
  (expand-file-name file))

(defun docsync-conversations-offer-adoption ()
  "Ask whether the current buffer's file becomes a conversation, and make it one."
  (when (yes-or-no-p
         (format "%s is not a conversation.  If it becomes one, its text stays,
prompts and answers go at its end, and each turn commits it.
Make it one? " (buffer-name)))
    (docsync-mode)
    (docsync-link-request
     "doc/new" '(:adopt t)
     (lambda (problem _result)
       (cond (problem (docsync-show-problem problem)
                      (docsync-mode -1))
             ((eq (current-buffer) (window-buffer))
              (docsync-show-command (docsync-motion-to-prompt (docsync-layout-now)))))))))

(defun docsync-new (file)
  "Start a conversation in FILE.  If that exists, offer to make it one."
  (interactive "FNew conversation, such as plan.md: ")
  (docsync-show-command
    (let ((file (docsync-conversations--local file)))
      (if (not (file-regular-p file))
          (docsync-conversations--open (plist-get (docsync-conversations--program "new" file) :file))
        (docsync-conversations--open file)
        (unless docsync-mode (docsync-conversations-offer-adoption))))))

(defun docsync-fork (file)
  "Open a new conversation in FILE that starts as a copy of this one."
  (interactive "FFork into: ")
  (docsync-show-command
    (let* ((file (docsync-conversations--local file))
           (fork (with-current-buffer (docsync-target-find)
                   (docsync-link-fetch "doc/fork" (list :new file)))))
      (docsync-conversations--open (plist-get fork :file)))))

(defun docsync-compact (&optional keep)
  "Move the older part of the conversation to its archive, and leave a summary.
The prefix argument KEEP says how many turns stay."
  (interactive "P")
  (docsync-target-command
    (docsync-show-say "compacting…")
    (docsync-link-call "doc/compact" (list :keep (and keep (prefix-numeric-value keep)))
                       (lambda (result)
                         (docsync-outcome-warn result)
                         (docsync-show-say (if (eql (plist-get result :moved) 0)
                                               "no turn is old enough to move"
                                             (concat "the older turns are now in "
                                                     (plist-get result :archive))))))))

(defun docsync-conversations--label (conversation)
  "Return how CONVERSATION is offered."
  (format "%s  (%s, %s)" (plist-get conversation :title) (plist-get conversation :path)
          (pcase (plist-get conversation :attention)
            ("approval" "needs your approval")
            ("held" "waiting")
            ("unanswered" "not answered")
            (other other))))

(defun docsync-list ()
  "Pick one of the work tree's conversations."
  (interactive)
  (docsync-show-command
    (docsync-conversations--local default-directory)
    (let ((choices (mapcar (lambda (conversation)
                             (cons (docsync-conversations--label conversation) (plist-get conversation :file)))
                           (plist-get (docsync-conversations--program "list") :conversations))))
      (unless choices
        (docsync-show-fail '(:message "there is no conversation here" :hint "Start one with M-x docsync-new.")))
      (when-let* ((file (docsync-choice-read "Conversation" choices t)))
        (docsync-conversations--open file)))))

(provide 'docsync-conversations)
;;; docsync-conversations.el ends here
