;;; docsync-program.el --- Run the docsync program  -*- lexical-binding: t -*-

;;; Commentary:

;; A problem, here and in the rest of the package, is a property list with
;; :message, and perhaps :code and :hint.

;;; Code:

(require 'docsync-json)
(require 'subr-x)

(defcustom docsync-program "docsync"
  "The name or path of the docsync program."
  :type 'string
  :group 'docsync)

(defun docsync-program--missing ()
  "Return the problem that there is no program."
  (list :code "no_program"
        :message (format "the program %S was not found" docsync-program)
        :hint "Put docsync on Emacs's `exec-path`, or name it in `docsync-program`."))

(defun docsync-program--folder ()
  "Return a local folder that exists, the current one if it will do."
  (if (and (not (file-remote-p default-directory)) (file-directory-p default-directory))
      default-directory
    temporary-file-directory))

(defun docsync-program--outcome (status output complaint)
  "Return the problem and the result of a run with --json, as a list.
It ended with STATUS, and printed OUTPUT and the errors COMPLAINT."
  (let ((result (ignore-errors (docsync-json-read output))))
    (if (consp result)
        (list (plist-get result :error) result)
      (list (list :message (format "the program ended with status %d: %s" status (string-trim complaint))
                  :hint "Run `docsync doctor` in a shell.")
            nil))))

(defun docsync-program--take (buffer)
  "Kill BUFFER and return its text."
  (prog1 (with-current-buffer buffer (buffer-string))
    (kill-buffer buffer)))

(defun docsync-program--start (arguments ended)
  "Start the program with ARGUMENTS, or return a problem.
ENDED gets its exit status, its output and its errors."
  (let* ((default-directory (docsync-program--folder))
         (program (executable-find docsync-program)))
    (if (not program)
        (docsync-program--missing)
      (let* ((output (generate-new-buffer " *docsync output*" t))
             (errors (generate-new-buffer " *docsync errors*" t))
             (pipe (make-pipe-process :name "docsync errors" :buffer errors :noquery t
                                      :coding 'utf-8-unix :sentinel #'ignore)))
        (condition-case failure
            (ignore
             (make-process
              :name "docsync" :command (cons program arguments) :buffer output :stderr pipe
              :connection-type 'pipe :coding 'utf-8-unix :noquery t
              :sentinel (lambda (process _event)
                          (unless (process-live-p process)
                            (accept-process-output pipe 0 nil 0)
                            (run-at-time 0 nil ended (process-exit-status process)
                                         (docsync-program--take output)
                                         (docsync-program--take errors))))))
          (file-error (mapc #'kill-buffer (list output errors))
                      (list :message (error-message-string failure)
                            :hint "Check `docsync-program`.")))))))

(defun docsync-program-run (arguments callback)
  "Run the program with --json and ARGUMENTS.
CALLBACK gets a problem or nil, and the result."
  (when-let* ((problem (docsync-program--start
                        (cons "--json" arguments)
                        (lambda (&rest ending)
                          (apply callback (apply #'docsync-program--outcome ending))))))
    (run-at-time 0 nil callback problem nil)))

(defun docsync-program-text (arguments callback)
  "Run the program with ARGUMENTS, for the text that it prints for a person.
CALLBACK gets a problem or nil, and that text."
  (when-let* ((problem (docsync-program--start
                        arguments
                        (lambda (status output complaint)
                          (funcall callback
                                   (unless (zerop status) (list :message (string-trim complaint "docsync: ")))
                                   output)))))
    (run-at-time 0 nil callback problem nil)))

(provide 'docsync-program)
;;; docsync-program.el ends here
