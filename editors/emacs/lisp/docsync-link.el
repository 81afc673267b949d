;;; docsync-link.el --- Keep a buffer connected to its daemon  -*- lexical-binding: t -*-

;;; Commentary:

;; The address is asked for at each attempt, since the port and the token
;; change with the daemon.

;;; Code:

(require 'docsync-mirror)
(require 'docsync-program)
(require 'docsync-rpc)
(require 'docsync-show)

(defvar docsync-link-status-hook nil
  "Run in a conversation's buffer when its role or status has changed.")

(defvar docsync-link-failure-hook nil
  "Run in a buffer that cannot stay attached.")

(defvar docsync-link-known-endpoint nil
  "An endpoint that has just been printed for the buffer that is being attached.")

(docsync-state-define docsync-link-status nil
  "The params of the last editor/status.")

(docsync-state-define docsync-link-role nil
  "Either \"owner\" or \"second\", or nil until the daemon has the buffer.")

(docsync-state-define docsync-link-endpoint nil
  "The last endpoint that was reached.  Its daemon may be waiting for this buffer.")

(docsync-state-define docsync-link--connection nil
  "The connection to the daemon.")

(docsync-state-define docsync-link--waiting nil
  "The callbacks that wait for the connection, the newest first.")

(docsync-state-define docsync-link--failures 0
  "The attempts to connect since the last good one.")

(defun docsync-link-root ()
  "Return the top folder of the work tree."
  (file-name-as-directory (or (plist-get docsync-link-endpoint :root) default-directory)))

(defun docsync-link--release (problem)
  "Let the waiting requests go on, or fail them with PROBLEM.
With none waiting, show PROBLEM."
  (let ((waiting (reverse docsync-link--waiting)))
    (setq docsync-link--waiting nil)
    (dolist (callback waiting) (funcall callback problem))
    (when (and problem (not waiting))
      (docsync-show-problem problem))))

(defun docsync-link--give-up (problem)
  "Detach the buffer because of PROBLEM."
  (docsync-link--release problem)
  (run-hooks 'docsync-link-failure-hook))

(defun docsync-link--take-status (status)
  "Take STATUS from the daemon."
  (let ((before (plist-get docsync-link-status :waiting))
        (now (plist-get status :waiting)))
    (setq docsync-link-status status)
    (cond ((equal (plist-get now :message) (plist-get before :message)))
          (now (docsync-show-problem now))
          (t (docsync-show-dismiss))))
  (when (equal docsync-link-role "second") ; it gets no patches, but can follow the owner's saves
    (docsync-mirror-refresh #'ignore))
  (run-hooks 'docsync-link-status-hook))

(defun docsync-link--opened (problem result)
  "Take the PROBLEM or the RESULT of an editor/open."
  (cond ((equal (plist-get problem :code) "closed"))
        (problem (docsync-link--give-up problem))
        (t (let ((role (plist-get result :role)))
             (when (and (equal role "second") (not (equal docsync-link-role role)))
               (docsync-show-say "another editor has this document; answers go there"))
             (setq docsync-link-role role
                   docsync-link--failures 0))
           (docsync-link--release nil)
           (run-hooks 'docsync-link-status-hook))))

(defun docsync-link--open ()
  "Give the daemon the whole buffer."
  (docsync-mirror-open docsync-link--connection (plist-get docsync-link-endpoint :path)
                       (docsync-state-bind #'docsync-link--opened)))

(defun docsync-link--receive (method params reply)
  "Handle METHOD with PARAMS from the daemon, and answer a request with REPLY."
  (if (not (equal buffer-file-name docsync-state-file))
      (run-hooks 'docsync-link-failure-hook)
    (pcase method
      ("editor/patch" (docsync-mirror-patch params))
      ("editor/flush" (docsync-mirror-report) (funcall reply))
      ("editor/save" (docsync-mirror-save (plist-get params :force) reply))
      ("editor/reload" (docsync-mirror-refresh reply))
      ("editor/reopen" (docsync-link--open))
      ("editor/status" (docsync-link--take-status params))
      (_ (funcall reply (list :code "unknown_method" :message (concat "Emacs has no method " method)))))))

(defun docsync-link--delay (failures)
  "Return the seconds to wait after so many FAILURES."
  (min 10 (* 0.05 (expt 2 (min failures 10)))))

(defun docsync-link--retry (problem)
  "Connect again after PROBLEM, unless no daemon has ever been reached."
  (docsync-mirror-disconnect)
  (setq docsync-link--connection nil
        docsync-link-role nil
        docsync-link-status nil)
  (let* ((failures (cl-incf docsync-link--failures))
         (may-pass (and (equal (plist-get problem :code) "closed") (<= failures 3))))
    (if (not (or docsync-link-endpoint may-pass))
        (docsync-link--give-up problem)
      (when (or (= failures 5) (and docsync-link--waiting (> failures 2)))
        (docsync-link--release problem))
      (run-at-time (docsync-link--delay (1- failures)) nil (docsync-state-bind #'docsync-link-connect))
      (run-hooks 'docsync-link-status-hook))))

(defun docsync-link--dial (endpoint)
  "Connect to ENDPOINT."
  (let ((adopt (docsync-state-bind
                (lambda (connection)
                  (setq docsync-link--connection connection
                        docsync-link-endpoint endpoint)
                  (docsync-link--open)
                  t))))
    (docsync-rpc-connect endpoint
                         (lambda (connection)
                           (unless (funcall adopt connection) (docsync-rpc-close connection)))
                         (docsync-state-bind #'docsync-link--receive)
                         (docsync-state-bind #'docsync-link--retry))))

(defun docsync-link-connect ()
  "Connect the current buffer to the daemon of its work tree."
  (if docsync-link-known-endpoint
      (let ((endpoint docsync-link-known-endpoint)
            (docsync-link-known-endpoint nil))
        (docsync-link--dial endpoint))
    (docsync-program-run (list "endpoint" docsync-state-file)
                         (docsync-state-bind
                          (lambda (problem endpoint)
                            (if problem (docsync-link--retry problem) (docsync-link--dial endpoint)))))))

(defun docsync-link--say-closed (connection endpoint id)
  "Tell CONNECTION that the document of ENDPOINT is closed for the attachment ID."
  (docsync-rpc-notify connection "editor/close" (list :path (plist-get endpoint :path) :editor id))
  ;; A socket that is closed with unread input is reset, and what it sent last
  ;; may be lost.  The answer to this shows that the daemon has read it.
  (docsync-rpc-hello connection (lambda (&rest _) (docsync-rpc-close connection))))

(defun docsync-link--close-later (file id failures)
  "Connect only to say that FILE is closed for the attachment ID.
FAILURES counts the earlier attempts."
  (let* ((told nil)
         (retry (lambda (_problem)
                  (when (and (not told) (< failures 8))
                    (run-at-time (docsync-link--delay failures) nil
                                 #'docsync-link--close-later file id (1+ failures))))))
    (docsync-program-run
     (list "endpoint" file)
     (lambda (problem endpoint)
       (if problem
           (funcall retry problem)
         (docsync-rpc-connect endpoint
                              (lambda (connection)
                                (setq told t)
                                (docsync-link--say-closed connection endpoint id))
                              #'ignore retry))))))

(defun docsync-link-close ()
  "Tell the daemon that the buffer is closed, and return the connection, if any.
A dropped socket would not do: the daemon would hold its writes for this buffer."
  (when (docsync-shadow-exists-p) (docsync-mirror-report))
  (docsync-mirror-disconnect)
  (cond ((and docsync-link--connection (not (docsync-rpc-closed docsync-link--connection)))
         (docsync-link--say-closed docsync-link--connection docsync-link-endpoint docsync-state-id)
         docsync-link--connection)
        (docsync-link-endpoint
         (ignore (docsync-link--close-later docsync-state-file docsync-state-id 0)))))

(defun docsync-link-request (method params callback)
  "Send the request METHOD with PARAMS once the daemon has all that was typed.
CALLBACK gets a problem or nil, and the result, in this buffer."
  (if (or (not docsync-link-role) (docsync-rpc-closed docsync-link--connection))
      (push (lambda (problem)
              (if problem (funcall callback problem nil) (docsync-link-request method params callback)))
            docsync-link--waiting)
    (docsync-mirror-report)
    (when (string-prefix-p "doc/" method) ; the environment may have changed
      (docsync-rpc-hello docsync-link--connection #'ignore))
    (docsync-rpc-call docsync-link--connection method
                      (append (list :path (plist-get docsync-link-endpoint :path)) params)
                      (docsync-state-bind callback))))

(defun docsync-link-call (method params done)
  "Send the request METHOD with PARAMS.  Give DONE its result, or show its problem."
  (docsync-link-request method params
                        (lambda (problem result)
                          (if problem (docsync-show-problem problem) (funcall done result)))))

(defun docsync-link-fetch (method &optional params)
  "Wait for the result of the request METHOD with PARAMS and return it, or fail."
  (docsync-show-await (lambda (callback) (docsync-link-request method params callback))))

(defun docsync-link-pin ()
  "Have the daemon keep the buffer as it now is, and return its number.
Return nil in a second editor, whose buffer no turn is about."
  (when (equal docsync-link-role "owner")
    (docsync-mirror-report)
    (docsync-rpc-notify docsync-link--connection "editor/pin"
                        (list :path (plist-get docsync-link-endpoint :path) :seq docsync-mirror-seq))
    docsync-mirror-seq))

(provide 'docsync-link)
;;; docsync-link.el ends here
