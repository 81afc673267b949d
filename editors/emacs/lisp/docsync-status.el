;;; docsync-status.el --- A conversation's state in words  -*- lexical-binding: t -*-

;;; Commentary:

;; The mode line has it in short, and a buffer that stays up to date has all
;; of it.

;;; Code:

(require 'docsync-link)

(defconst docsync-status--page "*docsync status*")

(defconst docsync-status--element '(docsync-state-id (:eval (docsync-status--mode-line)))
  "The mode line construct that shows the state.")

(defvar docsync-status--subject nil
  "The buffer that the status page is about.")

(defun docsync-status--state ()
  "Return what goes on in the current conversation."
  (let ((status docsync-link-status))
    (cond ((not docsync-link-role) (if docsync-link-endpoint "reconnecting" "connecting"))
          ((plist-get status :permission)
           (concat "waiting for your approval: " (plist-get (plist-get status :permission) :title)))
          ((plist-get status :waiting)
           (concat "waiting: " (plist-get (plist-get status :waiting) :message)))
          ((equal docsync-link-role "second") "open in another editor")
          ((plist-get status :agent)
           (format "%s: %s" (plist-get status :agent)
                   (or (plist-get status :activity)
                       (if (equal (plist-get status :state) "open") "thinking" "answering"))))
          ((plist-get status :failure) "the last turn failed")
          (t (pcase (plist-get status :state)
               ("open" "waiting for an answer")
               ("captured" "answering")
               ("written" "answered, not committed")
               (_ "ready"))))))

(defun docsync-status-brief ()
  "Return the state and the length of the queue, in one short line."
  (let ((queued (or (plist-get docsync-link-status :queued) 0)))
    (concat (truncate-string-to-width (docsync-show-one-line (docsync-status--state)) 60 nil nil "…")
            (when (> queued 0)
              (format ", %d queued%s" queued
                      (if (plist-get docsync-link-status :queue_paused) " and paused" ""))))))

(defun docsync-status-line ()
  "Return the current buffer's state for a mode line, or \"\" if it has none."
  (if (not docsync-state-id)
      ""
    (let* ((work (plist-get docsync-link-status :work))
           (summary (plist-get work :summary))
           (notice (plist-get work :notice)))
      (docsync-show-one-line
       (concat "docsync: " (docsync-status-brief)
               (and summary (format " (%s)" summary))
               (and notice (format " [! %s]" (truncate-string-to-width notice 40 nil nil "…"))))))))

(defun docsync-status--mode-line ()
  "Return the state as a mode line construct."
  (concat " " (string-replace "%" "%%" (docsync-status-line))))

(defun docsync-status-add-to-mode-line ()
  "Put the state after the buffer's name, where a narrow window still shows it.
A mode line of another make gets it through `mode-line-process'."
  (let ((rest (and (proper-list-p mode-line-format)
                   (cdr (memq 'mode-line-buffer-identification mode-line-format)))))
    (cond ((member docsync-status--element rest))
          (rest (setq mode-line-format
                      (append (butlast mode-line-format (length rest)) (list docsync-status--element) rest)))
          ((not mode-line-process) (setq mode-line-process docsync-status--element)))))

(defun docsync-status--plan (plan)
  "Return the agent's PLAN as a list to tick."
  (mapconcat (lambda (step)
               (concat (pcase (plist-get step :status) ("completed" "[x] ") ("in_progress" "[>] ") (_ "[ ] "))
                       (plist-get step :text)))
             plan "\n"))

(defun docsync-status--describe ()
  "Return all that is known of the current conversation's state."
  (let ((waiting (plist-get docsync-link-status :waiting))
        (work (plist-get docsync-link-status :work)))
    (string-join
     (delq nil (list (cond ((not docsync-state-id) "not attached")
                           (waiting (concat "waiting: " (docsync-show-describe waiting)))
                           (t (docsync-status-brief)))
                     (when (plist-get docsync-link-status :failure)
                       (docsync-show-describe (plist-get docsync-link-status :failure)))
                     (plist-get work :summary)
                     (when (plist-get work :plan)
                       (concat "The plan:\n" (docsync-status--plan (plist-get work :plan))))
                     (when (plist-get work :notice)
                       (concat "The agent's notice:\n" (plist-get work :notice)))
                     (when docsync-show-last-notice
                       (concat "The last notice:\n" docsync-show-last-notice))))
     "\n\n")))

(defun docsync-status-refresh ()
  "Bring the mode line and the status page up to date."
  (force-mode-line-update t)
  (when (and (eq docsync-status--subject (current-buffer)) (get-buffer docsync-status--page))
    (docsync-show-fill docsync-status--page (docsync-status--describe))))

(defun docsync-status-open ()
  "Show the status page of the current buffer."
  (setq docsync-status--subject (current-buffer))
  (display-buffer (docsync-show-fill docsync-status--page (docsync-status--describe))))

(provide 'docsync-status)
;;; docsync-status.el ends here
