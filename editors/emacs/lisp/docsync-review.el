;;; docsync-review.el --- Show what a turn did to the code, and take it back  -*- lexical-binding: t -*-

;;; Commentary:

;; Open files follow what an agent or an undo writes.  One with unsaved
;; changes is never touched.

;;; Code:

(require 'diff-mode)
(require 'docsync-outcome)
(require 'docsync-target)

(docsync-state-define docsync-review--was-at-work nil
  "Non-nil if the last status had an agent.")

(defconst docsync-review--page "*docsync changes*")

(defvar-local docsync-review--subject nil
  "In the page of a turn's changes, its conversation's file and its id, as a pair.")

(defun docsync-review--behind-p ()
  "Return non-nil if this buffer is no conversation and can take its changed file."
  (and buffer-file-name (not docsync-state-id) (not (buffer-modified-p))
       (not (verify-visited-file-modtime)) (file-exists-p buffer-file-name)))

(defun docsync-review--revert ()
  "Revert the current buffer if it is still behind its file."
  (when (docsync-review--behind-p)
    (with-demoted-errors "docsync: %S"
      (let ((buffer-read-only buffer-read-only)) ; which a revert would reset
        (revert-buffer t t t)))))

(defun docsync-review-refresh ()
  "Revert the unmodified buffers of this work tree whose files have changed."
  (let ((root (docsync-link-root)))
    (dolist (buffer (buffer-list))
      (when (buffer-live-p buffer)
        (with-current-buffer buffer
          (when (and buffer-file-truename
                     (not (file-remote-p buffer-file-truename))
                     (string-prefix-p root (expand-file-name buffer-file-truename))
                     (docsync-review--behind-p))
            (docsync-moment-when #'docsync-moment-quiet-p #'docsync-review--revert)))))))

(defun docsync-review--follow-agent ()
  "Have open files show what the agent has written so far."
  (let ((at-work (plist-get docsync-link-status :agent)))
    (when (or at-work docsync-review--was-at-work) (docsync-review-refresh))
    (setq docsync-review--was-at-work at-work)))
(add-hook 'docsync-link-status-hook #'docsync-review--follow-agent)

(defun docsync-review--describe (change)
  "Return a line that says what CHANGE is, and whose."
  (format "· %s: %s %s%s\n" (docsync-show-one-line (plist-get change :path)) (plist-get change :kind)
          (if (equal (plist-get change :by) "agent") "by the agent" "during the turn, perhaps by you")
          (if (plist-get change :undone) "; undone" "")))

(defun docsync-review-diff-buffer (name text)
  "Return the buffer NAME with TEXT, a diff of this work tree."
  (let ((root (docsync-link-root)))
    (with-current-buffer (docsync-show-fill name text #'diff-mode)
      (setq default-directory root)
      (current-buffer))))

(defun docsync-review--fill (result)
  "Return the page for RESULT, which doc/changes gave for this conversation."
  (let ((subject (cons docsync-state-file (plist-get result :turn)))
        (text (concat (mapconcat #'docsync-review--describe (plist-get result :changes) "")
                      (plist-get result :diff))))
    (with-current-buffer (docsync-review-diff-buffer docsync-review--page text)
      (setq docsync-review--subject subject)
      (current-buffer))))

(defun docsync-review--update (turn)
  "Have the page say what is undone now, if it is about TURN."
  (let ((is-shown (lambda ()
                    (when-let* ((page (get-buffer docsync-review--page)))
                      (equal turn (cdr (buffer-local-value 'docsync-review--subject page)))))))
    (when (funcall is-shown)
      (docsync-link-call "doc/changes" (list :turn turn)
                         (lambda (result) (when (funcall is-shown) (docsync-review--fill result)))))))

(defun docsync-changes ()
  "Show what the last turn did to the code, as a diff."
  (interactive)
  (docsync-target-command
    (let ((result (docsync-link-fetch "doc/changes")))
      (docsync-outcome-warn result)
      (if (not (plist-get result :changes))
          (docsync-show-say "the last turn changed no file")
        (pop-to-buffer (docsync-review--fill result))
        (docsync-show-say "RET visits a place, q closes this, and M-x docsync-undo takes it back")))))

(defun docsync-review-offer-all (refusal keys agreed)
  "Ask whether to take back what REFUSAL says may be the person's own too.
KEYS is as for `docsync-moment-ask-later'.  If they agree, call AGREED."
  (docsync-moment-ask-later
   keys
   (lambda ()
     (when (yes-or-no-p (format "%s\nWhat you changed there during the turn would go too.  Take all of it back? "
                                (docsync-show-one-line (plist-get refusal :message))))
       (funcall agreed)))))

(defun docsync-review--left-behind (changes)
  "Return a warning about the buffers that cannot follow CHANGES, or nil."
  (when-let* ((lines (seq-mapcat
                      (lambda (change)
                        (let ((buffer (find-buffer-visiting (plist-get change :file)))
                              (path (plist-get change :path)))
                          (cond ((not buffer) nil)
                                ((not (file-exists-p (plist-get change :file)))
                                 (list (concat path " is removed, but its buffer is still open")))
                                ((buffer-modified-p buffer)
                                 (list (concat path " has changed under your unsaved text;"
                                               " M-x revert-buffer loads it"))))))
                      changes)))
    (string-join lines "\n")))

(defun docsync-review--request (method params)
  "Send METHOD, an undo or a redo, with PARAMS, and show what it did."
  (let ((keys num-nonmacro-input-events))
    (docsync-link-request
     method params
     (lambda (problem result)
       (cond ((and (equal (plist-get problem :code) "unattributed") (not (plist-get params :all)))
              (docsync-review-offer-all
               problem keys
               ;; The person has agreed for this turn, and another may have ended since.
               (lambda () (docsync-review--request
                           method (list :all t :turn (plist-get problem :turn) :paths (plist-get params :paths))))))
             (problem (docsync-show-problem problem))
             (t (docsync-review-refresh)
                (docsync-review--update (plist-get result :turn))
                (docsync-outcome-warn result (docsync-review--left-behind (plist-get result :changes)))
                (docsync-show-say (docsync-show-reword (plist-get result :message)))))))))

(defun docsync-review--command (method &rest params)
  "Send METHOD with PARAMS, about the turn whose page this is, or else the last.
Since the page was made, another turn may have ended."
  (docsync-show-command
    (pcase-let ((`(,file . ,turn) docsync-review--subject))
      (with-current-buffer (cond ((not file) (docsync-target-find))
                                 ((docsync-target-named file))
                                 (t (docsync-show-fail '(:message "the conversation of these changes has gone"))))
        (docsync-review--request method (append (list :turn turn) params))))))

(defun docsync-undo (&optional file)
  "Take back what the last turn did to the code.
With a prefix argument, ask for the one FILE to do that for."
  (interactive (when current-prefix-arg (list (read-file-name "Take back the changes to: " nil buffer-file-name))))
  (docsync-review--command "doc/undo" :paths (and file (vector (expand-file-name file)))))

(defun docsync-redo ()
  "Bring back what `docsync-undo' took."
  (interactive)
  (docsync-review--command "doc/redo"))

(provide 'docsync-review)
;;; docsync-review.el ends here
