;;; docsync-turn.el --- Start and end a turn  -*- lexical-binding: t -*-

;;; Commentary:

;; The run key pins the text as it is at that key, so the person can type on
;; at once.

;;; Code:

(require 'docsync-choice)
(require 'docsync-conversations)
(require 'docsync-motion)
(require 'docsync-outcome)
(require 'docsync-review)

(defun docsync-turn--choose-agent (question agents)
  "Ask QUESTION, and return the name of one of AGENTS, or nil."
  (docsync-choice-read question (mapcar (lambda (agent) (cons (plist-get agent :name) (plist-get agent :name)))
                                        agents)))

(defun docsync-turn--agents (arguments callback)
  "Run the program's agents command with ARGUMENTS, for CALLBACK."
  (let ((default-directory (docsync-link-root)))
    (docsync-program-run (cons "agents" arguments) (docsync-state-bind callback))))

(defun docsync-turn--choose-default (agents chosen)
  "Have one of AGENTS chosen and remembered, and give CHOSEN its name."
  (if-let* ((name (docsync-turn--choose-agent "Your default agent" agents)))
      (docsync-turn--agents (list (concat "--default=" name))
                            (lambda (problem _result)
                              (when problem (docsync-show-problem problem)) ; it can take this turn all the same
                              (funcall chosen name)))
    (docsync-show-say "no agent was chosen, so nothing was sent")))

(defun docsync-turn--offer-agents (refusal keys chosen)
  "Have a default agent chosen, if the lack of one is the reason for REFUSAL.
KEYS is as for `docsync-moment-ask-later'.  CHOSEN gets the agent's name."
  (docsync-turn--agents
   nil
   (lambda (_problem result)
     (let ((agents (plist-get result :agents)))
       (if (or (not agents) (seq-some (lambda (agent) (plist-get agent :default)) agents))
           (docsync-show-problem refusal)
         (docsync-moment-ask-later keys (lambda () (docsync-turn--choose-default agents chosen))))))))

(defun docsync-turn--start (method params)
  "Start a turn with the request METHOD and PARAMS, and say how it ends."
  (let ((keys num-nonmacro-input-events)
        (again (lambda (key value) (docsync-turn--start method (plist-put (copy-sequence params) key value)))))
    (docsync-link-request
     method params
     (lambda (problem result)
       (docsync-review-refresh)         ; also after a failure, which may follow an undo
       (let ((code (plist-get problem :code)))
         (cond ((not problem) (docsync-outcome-tell result "answered"))
               ((and (equal code "no_agent") (not (plist-get params :agent)))
                (docsync-turn--offer-agents problem keys (lambda (name) (funcall again :agent name))))
               ((and (equal code "unattributed") (not (plist-get params :all)))
                (docsync-review-offer-all problem keys (lambda () (funcall again :all t))))
               ;; Whoever cancelled or interrupted the turn knows of it.
               ((not (equal code "cancelled")) (docsync-show-problem problem))))))))

(defun docsync-turn--check-seen ()
  "Fail if the agent would not see this buffer's text."
  (when (and (equal docsync-link-role "second") (buffer-modified-p))
    (docsync-show-fail
     '(:message "another editor has this document, so the agent would not see what you typed here"
       :hint "Save it, or close it in the other editor."))))

(defun docsync-turn--agent (choose)
  "If CHOOSE, ask for the agent of one turn and return its name."
  (when choose
    (or (docsync-turn--choose-agent
         "The agent for this turn"
         (plist-get (docsync-show-await (lambda (callback) (docsync-turn--agents nil callback))) :agents))
        (docsync-show-fail '(:message "no agent was chosen, so nothing was sent")))))

(defun docsync-turn--run (choose &rest params)
  "Send the text as it now is.  If CHOOSE, ask for the agent.  PARAMS go along."
  (docsync-show-command
    (let ((here (docsync-target-here)))
      (if (and (not here) (docsync-auto-markdown-p))
          (docsync-conversations-offer-adoption)
        (with-current-buffer (or here (docsync-target-find))
          (docsync-mode-touch)
          (let* ((agent (docsync-turn--agent choose))
                 (layout (docsync-layout-now)))
            (docsync-turn--check-seen)
            (when (and (equal docsync-link-role "owner")
                       (eq (current-buffer) (or (buffer-base-buffer (window-buffer)) (window-buffer))))
              (with-current-buffer (window-buffer) (docsync-motion-leave-prompt layout)))
            (docsync-turn--start "doc/run" (append (list :agent agent :seq (docsync-link-pin)) params))))))))

(defun docsync-run (&optional choose)
  "Send the prompt, after those that are being answered or are queued.
Nothing that you type afterwards is sent.  With the prefix argument CHOOSE,
ask which agent takes this turn."
  (interactive "P")
  (docsync-turn--run choose :queue t))

(defun docsync-run-fresh (&optional choose)
  "Send the prompt to a new session of the agent.  CHOOSE is as for `docsync-run'."
  (interactive "P")
  (docsync-turn--run choose :queue t :fresh t))

(defun docsync-interrupt (&optional choose)
  "Interrupt the agent, and send the prompt now.  CHOOSE is as for `docsync-run'."
  (interactive "P")
  (docsync-turn--run choose :now t))

(defun docsync-turn--retry (choose &rest params)
  "Run the last prompt again.  If CHOOSE, ask for the agent.  PARAMS go along."
  (docsync-target-command
    (docsync-turn--check-seen)
    (docsync-turn--start "doc/retry" (append (list :agent (docsync-turn--agent choose)) params))))

(defun docsync-retry (&optional choose)
  "Take the last answer out, and run its prompt again.
CHOOSE is as for `docsync-run'."
  (interactive "P")
  (docsync-turn--retry choose))

(defun docsync-retry-undo (&optional choose)
  "Do `docsync-undo' and then `docsync-retry', with CHOOSE."
  (interactive "P")
  (docsync-turn--retry choose :undo t))

(defun docsync-turn--plain (method &rest params)
  "Send the request METHOD with PARAMS, and say what it did."
  (docsync-target-command
    (docsync-link-call method params
                       (lambda (result)
                         (docsync-show-say (docsync-show-reword (or (plist-get result :message) "done")))))))

(defun docsync-cancel ()
  "End the turn and its agent."
  (interactive)
  (docsync-turn--plain "doc/cancel"))

(defun docsync-recover ()
  "Put back a lost turn, and typing that was kept when an editor went away."
  (interactive)
  (docsync-turn--plain "doc/recover"))

(defun docsync-recover-accept ()
  "Take the text as it is, and give up what `docsync-recover' would put back."
  (interactive)
  (docsync-turn--plain "doc/recover" :accept t))

(defun docsync-recover-force-disk ()
  "Give up on an editor that has the document and does not answer."
  (interactive)
  (docsync-turn--plain "doc/recover" :force_disk t))

(defun docsync-commit ()
  "Commit an answer that is not committed yet."
  (interactive)
  (docsync-target-command
    (docsync-link-call "doc/commit" nil (lambda (result) (docsync-outcome-tell result "nothing to commit")))))

(provide 'docsync-turn)
;;; docsync-turn.el ends here
