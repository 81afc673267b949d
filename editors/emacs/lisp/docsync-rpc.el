;;; docsync-rpc.el --- JSON-RPC with a daemon  -*- lexical-binding: t -*-

;;; Commentary:

;; Messages are handled in order from a timer, and never inside a send, which
;; would leave a change half reported.
;;
;; jsonrpc.el is not used.  It cannot answer a request later, and by default
;; it logs each message, with the environment and its keys.

;;; Code:

(require 'cl-lib)
(require 'docsync-json)
(require 'seq)
(require 'subr-x)
(require 'websocket)

(defconst docsync-rpc--protocol 1)

(defconst docsync-rpc--full-content
  '(:code "full_content_ipc_disabled"
    :message "a message with a whole document in it (fullContent) was refused"
    :hint "Nothing was changed. Run `docsync stop`, so that a new daemon starts."))

(cl-defstruct (docsync-rpc (:constructor docsync-rpc--make) (:copier nil))
  socket on-message on-close closed fragments inbox calls (last-id 0))

(defvar docsync-rpc--sending nil
  "Non-nil during a send, in which Emacs may run timers.")

(defun docsync-rpc--send (connection message)
  "Send MESSAGE on CONNECTION, unless that has closed."
  (unless (docsync-rpc-closed connection)
    (let ((docsync-rpc--sending t)
          (inhibit-quit t)
          (bytes (docsync-json-write (append '(:jsonrpc "2.0") message))))
      (condition-case nil
          (websocket-send (docsync-rpc-socket connection)
                          (make-websocket-frame :opcode 'text :payload bytes :completep t))
        (error (docsync-rpc-close connection))))))

(defun docsync-rpc-notify (connection method params)
  "Send CONNECTION the notification METHOD with PARAMS."
  (docsync-rpc--send connection (list :method method :params params)))

(defun docsync-rpc-call (connection method params callback)
  "Send CONNECTION the request METHOD with PARAMS.
CALLBACK gets a problem or nil, and the result."
  (let ((id (cl-incf (docsync-rpc-last-id connection))))
    (push (cons id callback) (docsync-rpc-calls connection))
    (docsync-rpc--send connection (list :id id :method method :params params))))

(defun docsync-rpc--environment ()
  "Return `process-environment' without what earlier entries override or unset."
  (let ((name (lambda (entry) (car (split-string entry "=")))))
    (seq-filter (lambda (entry) (string-search "=" entry))
                (mapcar #'cadr (seq-group-by name process-environment)))))

(defun docsync-rpc-hello (connection callback)
  "Give CONNECTION the environment for agents, and CALLBACK the answer."
  (docsync-rpc-call connection "hello"
                    (list :client "emacs" :env (vconcat (docsync-rpc--environment)))
                    callback))

(defun docsync-rpc--later (connection job)
  "Have JOB called after all that has arrived on CONNECTION."
  (setf (docsync-rpc-inbox connection) (nconc (docsync-rpc-inbox connection) (list job)))
  (run-at-time 0 nil #'docsync-rpc--work connection))

(defun docsync-rpc--work (connection)
  "Do the oldest job of CONNECTION."
  (if docsync-rpc--sending
      (run-at-time 0.01 nil #'docsync-rpc--work connection)
    (funcall (pop (docsync-rpc-inbox connection)))))

(defun docsync-rpc-close (connection &optional problem)
  "Close CONNECTION, and fail its requests with PROBLEM."
  (unless (docsync-rpc-closed connection)
    (setf (docsync-rpc-closed connection) t)
    (when (docsync-rpc-socket connection)
      (delete-process (websocket-conn (docsync-rpc-socket connection))))
    (let ((problem (or problem
                       '(:code "closed" :message "the connection to the daemon was lost"
                         :hint "What had been written stays. If the prompt is unanswered, run it again."))))
      (docsync-rpc--later
       connection
       (lambda ()
         (funcall (docsync-rpc-on-close connection) problem)
         (dolist (call (reverse (docsync-rpc-calls connection)))
           (funcall (cdr call) problem nil)))))))

(defun docsync-rpc--has-full-content-p (value)
  "Return non-nil if VALUE has a fullContent key at any depth."
  (if (keywordp value)
      (member (downcase (symbol-name value)) '(":fullcontent" ":full_content"))
    (and (consp value) (seq-some #'docsync-rpc--has-full-content-p value))))

(defun docsync-rpc--reply (connection id problem)
  "Answer the request ID on CONNECTION, with PROBLEM unless that is nil."
  (when id
    (docsync-rpc--send
     connection
     (if problem
         (list :id id :error (list :code -32000 :message (plist-get problem :message) :data problem))
       (list :id id :result (make-hash-table))))))

(defun docsync-rpc--receive (connection bytes)
  "Handle the message in BYTES from CONNECTION."
  (let* ((message (ignore-errors (docsync-json-read (decode-coding-string bytes 'utf-8-unix))))
         (id (plist-get message :id))
         (failure (plist-get message :error))
         (refusal (and (docsync-rpc--has-full-content-p message) docsync-rpc--full-content)))
    (cond
     ((not (consp message))
      (docsync-rpc-close connection))
     ((not (plist-get message :method))
      (when-let* ((callback (alist-get id (docsync-rpc-calls connection))))
        (setf (alist-get id (docsync-rpc-calls connection) nil t) nil)
        (funcall callback (or refusal (plist-get failure :data) failure) (plist-get message :result))))
     (refusal
      (docsync-rpc--reply connection id refusal)
      (message "docsync: %s" (plist-get refusal :message)))
     ;; A daemon that has hung up may have written its patch to the file instead.
     ((not (docsync-rpc-closed connection))
      (funcall (docsync-rpc-on-message connection)
               (plist-get message :method) (plist-get message :params)
               (lambda (&optional problem) (docsync-rpc--reply connection id problem)))))))

(defun docsync-rpc--take-frame (connection frame)
  "Add FRAME to the message that is arriving on CONNECTION."
  (push (websocket-frame-payload frame) (docsync-rpc-fragments connection))
  (when (websocket-frame-completep frame)
    (let ((bytes (apply #'concat (reverse (docsync-rpc-fragments connection)))))
      (setf (docsync-rpc-fragments connection) nil)
      (docsync-rpc--later connection (lambda () (docsync-rpc--receive connection bytes))))))

(defun docsync-rpc--greet (connection on-open)
  "Call ON-OPEN with CONNECTION if its daemon speaks this protocol."
  (docsync-rpc-hello
   connection
   (lambda (problem hello)
     (cond (problem (docsync-rpc-close connection problem))
           ((eql (plist-get hello :protocol) docsync-rpc--protocol) (funcall on-open connection))
           (t (docsync-rpc-close
               connection
               (list :message (format "the daemon speaks protocol %s, and this package %d"
                                      (plist-get hello :protocol) docsync-rpc--protocol)
                     :hint "Run `docsync install emacs`, and restart Emacs.")))))))

(defun docsync-rpc-connect (endpoint on-open on-message on-close)
  "Connect to the daemon at ENDPOINT.
ON-OPEN gets the connection.  ON-MESSAGE gets a method, its params, and a
function that answers it, with a problem or with none.  ON-CLOSE gets a
problem, also if the connection never opened."
  (let ((connection (docsync-rpc--make :on-message on-message :on-close on-close))
        (url (format "%s" (plist-get endpoint :url))))
    (if (not (string-match-p "\\`ws://127\\.0\\.0\\.1:[0-9]+/\\'" url))
        (docsync-rpc-close connection '(:message "the daemon's address is not on loopback"
                                        :hint "Check `docsync-program`."))
      (condition-case nil
          (setf (docsync-rpc-socket connection)
                (websocket-open
                 url
                 :custom-header-alist `(("Authorization" . ,(concat "Bearer " (plist-get endpoint :token))))
                 :on-open (lambda (_)
                            (docsync-rpc--later connection (lambda () (docsync-rpc--greet connection on-open))))
                 :on-message (lambda (_ frame) (docsync-rpc--take-frame connection frame))
                 :on-close (lambda (_) (docsync-rpc-close connection))
                 :on-error (lambda (&rest _) (docsync-rpc-close connection))))
        (error (docsync-rpc-close connection))))))

(provide 'docsync-rpc)
;;; docsync-rpc.el ends here
