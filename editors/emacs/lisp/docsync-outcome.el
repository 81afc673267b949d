;;; docsync-outcome.el --- Tell the person how a turn ended  -*- lexical-binding: t -*-

;;; Commentary:

;; Warnings stay for a while as a notice.  The rest is one line in the echo
;; area.

;;; Code:

(require 'docsync-link)

(defvar docsync-outcome--told nil
  "Where the person knows that nothing is committed, as (REASON . WORK-TREE).")

(defun docsync-outcome--uncommitted (result)
  "Return why RESULT has no commit, the first time that this is so."
  (when-let* ((reason (plist-get result :uncommitted))
              (place (cons (plist-get reason :code) (docsync-link-root))))
    (unless (member place docsync-outcome--told)
      (push place docsync-outcome--told)
      (concat "answers are saved but not committed: " (plist-get reason :message)))))

(defun docsync-outcome-warn (result &optional more)
  "Show what the person should know of RESULT, and the text MORE."
  (when-let* ((notes (append
                      (mapcar (lambda (conflict)
                                (format "you edited %S, so the agent's version is at the end of the answer"
                                        (plist-get conflict :component)))
                              (plist-get result :conflicts))
                      (mapcar (lambda (warning) (docsync-show-reword (plist-get warning :message)))
                              (plist-get result :warnings))
                      (remq nil (list (docsync-outcome--uncommitted result) more)))))
    (docsync-show-notice (string-join notes "\n"))))

(defun docsync-outcome-tell (result otherwise)
  "Say how the turn with RESULT ended.  OTHERWISE is for one with no commit."
  (docsync-outcome-warn result)
  (let ((commit (plist-get result :commit))
        (changed (or (plist-get result :changed) 0))
        ;; Without usage, the status is of an earlier turn.
        (cost (and (plist-get result :usage) (plist-get (plist-get docsync-link-status :work) :summary))))
    (docsync-show-say
     (concat (cond ((> (length commit) 0) (concat "committed " (substring commit 0 7)))
                   ((not (plist-get result :no_changes)) otherwise)
                   ((plist-get result :warnings) "nothing was sent")
                   (t "nothing new"))
             (unless (eq (current-buffer) (window-buffer)) (concat " in " (buffer-name)))
             (when (> changed 0)
               (format ", %d %s changed (%s)" changed (if (= changed 1) "file" "files")
                       (with-current-buffer (window-buffer) (substitute-command-keys "\\[docsync-changes]"))))
             (and cost (concat ", " cost))))))

(provide 'docsync-outcome)
;;; docsync-outcome.el ends here
