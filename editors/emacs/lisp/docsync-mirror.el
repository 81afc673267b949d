;;; docsync-mirror.el --- The editor's half of the protocol  -*- lexical-binding: t -*-

;;; Commentary:

;; It reports the buffer's changes, and applies a patch only to the text that
;; the patch was computed on.

;;; Code:

(require 'docsync-edit)
(require 'docsync-file)
(require 'docsync-follow)
(require 'docsync-moment)
(require 'docsync-rpc)
(require 'docsync-shadow)
(require 'docsync-show)

(defvar docsync-mirror-change-functions nil
  "Called in the buffer after each report, with non-nil if it was of typing.")

(docsync-state-define docsync-mirror-seq 0
  "The number of the last report.")

(docsync-state-define docsync-mirror--connection nil
  "The connection that reports go to.")

(docsync-state-define docsync-mirror--path nil
  "The document's path, as the daemon spells it.")

(docsync-state-define docsync-mirror--on-open nil
  "The callback for each editor/open.")

(docsync-state-define docsync-mirror--format nil
  "The line end and the encoding that the daemon knows of.")

(docsync-state-define docsync-mirror--last nil
  "The last patch since the buffer was loaded.")

(docsync-state-define docsync-mirror--timer nil
  "The timer for the next report.")

(docsync-state-define docsync-mirror--failed-saves 0
  "How many saves in a row have failed.")

(defun docsync-mirror--notify (method &rest params)
  "Send the notification METHOD with PARAMS, if there is a connection."
  (when docsync-mirror--connection
    (docsync-rpc-notify docsync-mirror--connection method
                        (append (list :path docsync-mirror--path) params))))

(defun docsync-mirror--send-changes (&optional patch)
  "Report what has changed, as the work of PATCH or else as typing."
  (let ((changes (docsync-shadow-take)))
    (when (or changes patch)
      (docsync-mirror--notify "editor/change" :seq (cl-incf docsync-mirror-seq)
                              :changes (vconcat changes) :patch patch)
      (run-hook-with-args 'docsync-mirror-change-functions (not patch)))))

(defun docsync-mirror--send-all ()
  "Report the whole buffer."
  (setq docsync-mirror--format (docsync-file-format))
  (let ((saved (docsync-file-saved-text)))
    (docsync-rpc-call docsync-mirror--connection "editor/open"
                      (append (list :path docsync-mirror--path
                                    :lines (docsync-shadow-start)
                                    :saved (and saved (docsync-lines-split saved))
                                    :seq (cl-incf docsync-mirror-seq)
                                    :last docsync-mirror--last
                                    :editor docsync-state-id
                                    :pid (emacs-pid))
                              docsync-mirror--format)
                      docsync-mirror--on-open)))

(defun docsync-mirror-report ()
  "Bring the daemon up to date."
  (when (and docsync-mirror--connection (equal buffer-file-name docsync-state-file))
    (let ((inhibit-quit t))
      (if (and (docsync-shadow-exists-p) (equal docsync-mirror--format (docsync-file-format)))
          (docsync-mirror--send-changes)
        (docsync-mirror--send-all)))))

(defun docsync-mirror-report-soon (&rest _)
  "Have the daemon brought up to date once Emacs waits for a key."
  (unless (memq docsync-mirror--timer timer-list)
    (setq docsync-mirror--timer
          (run-at-time 0 nil (docsync-state-bind #'docsync-moment-when)
                       (lambda () (not (docsync-moment-composing-p)))
                       #'docsync-mirror-report))))

(defun docsync-mirror-before-load ()
  "Report what is pending.  The load that follows must not count as typing."
  (docsync-mirror-report)
  (docsync-shadow-drop))

(defun docsync-mirror-loaded ()
  "Report a buffer that has been loaded from its file."
  (docsync-file-note)
  (docsync-shadow-drop)
  (setq docsync-mirror--last nil)
  (docsync-mirror-report))

(defun docsync-mirror-saved ()
  "Report that the buffer has been saved."
  (when (equal buffer-file-name docsync-state-file)
    (docsync-file-note)
    (docsync-mirror-report)
    (setq docsync-mirror--failed-saves 0)
    (if (not (docsync-file-changed-p))
        (docsync-mirror--notify "editor/saved")
      ;; A formatter has rewritten the file, which is not this buffer's work.
      (docsync-shadow-drop)
      (docsync-mirror-report))))

(defun docsync-mirror--behind-p ()
  "Return non-nil if the buffer is unmodified and its file has changed."
  (and (not (buffer-modified-p))
       (file-exists-p buffer-file-name)
       (or (not (verify-visited-file-modtime)) (docsync-file-changed-p))))

(defun docsync-mirror-refresh (done)
  "Reload the buffer if it is unmodified and its file has changed, then call DONE."
  (let ((empty-is-meant (+ (float-time) 0.2)))
    (docsync-moment-when
     (lambda ()
       (or (not (docsync-mirror--behind-p))
           (and (docsync-moment-quiet-p)
                (or (not (docsync-file-empty-p)) (> (float-time) empty-is-meant)))))
     (lambda ()
       (when (docsync-mirror--behind-p)
         (docsync-mirror-before-load)
         (docsync-file-reload)
         (docsync-mirror-loaded))
       (funcall done)))))

(defun docsync-mirror-disconnect ()
  "Stop reporting."
  (setq docsync-mirror--connection nil)
  (docsync-shadow-drop))

(defun docsync-mirror-open (connection path on-open)
  "Start reporting on CONNECTION as PATH, or start again.
ON-OPEN gets the answer to each editor/open."
  (docsync-mirror-refresh
   (lambda ()
     (unless (docsync-rpc-closed connection)
       (setq docsync-mirror--connection connection
             docsync-mirror--path path
             docsync-mirror--on-open on-open)
       (docsync-shadow-drop)
       (docsync-mirror-report)))))

(defun docsync-mirror--ready ()
  "Tell the daemon once the buffer can take a patch."
  (docsync-moment-when #'docsync-moment-editable-p (lambda () (docsync-mirror--notify "editor/ready"))))

(defun docsync-mirror--apply (patch)
  "Apply PATCH and acknowledge it, or refuse it and say why."
  (let ((id (plist-get patch :patch))
        (edits (plist-get patch :edits))
        (inhibit-quit t))
    (docsync-follow-around
     edits
     (lambda ()
       (condition-case failure
           (docsync-edit-apply edits (plist-get patch :turn))
         (:success (setq docsync-mirror--last id)
                   (docsync-mirror--send-changes id))
         (error (docsync-mirror-report)
                (docsync-mirror--notify "editor/refused" :patch id :reason "busy")
                (run-at-time 1 nil (docsync-state-bind #'docsync-mirror--ready))
                (docsync-show-notice (format "a patch could not be applied: %s\nIt will be tried again."
                                             (error-message-string failure)))))))))

(defun docsync-mirror-patch (patch)
  "Apply PATCH if it was computed on the buffer as it now is, and else refuse it."
  (let ((id (plist-get patch :patch)))
    (if (docsync-moment-editable-p)
        (progn
          (docsync-mirror-report)
          (if (and (eql (plist-get patch :base) docsync-mirror-seq) (docsync-shadow-current-p))
              (docsync-mirror--apply patch)
            (docsync-mirror--notify "editor/refused" :patch id :reason "stale")))
      (docsync-mirror--notify "editor/refused" :patch id :reason "busy")
      (docsync-mirror--ready))))

(defun docsync-mirror-save (force reply)
  "Save for the daemon, with FORCE as in editor/save, and give REPLY any problem."
  ;; The save may wait long, and FORCE is only about what the file holds now.
  (let ((merged (and force (docsync-file-text))))
    (docsync-moment-when
     #'docsync-moment-quiet-p
     (lambda ()
       (docsync-mirror-report)
       (let ((problem (if (equal buffer-file-name docsync-state-file)
                          (docsync-file-save (and merged (equal merged (docsync-file-text))))
                        '(:message "the buffer now visits another file"))))
         (cond ((not problem) (docsync-mirror-saved))
               ;; After the first failure, the daemon may yet merge another program's change.
               ((= (cl-incf docsync-mirror--failed-saves) 2) (docsync-show-problem problem)))
         (funcall reply problem)
         (when buffer-read-only (docsync-mirror--ready)))))))

(provide 'docsync-mirror)
;;; docsync-mirror.el ends here
