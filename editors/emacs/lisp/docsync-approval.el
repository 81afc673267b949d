;;; docsync-approval.el --- An agent's requests for permission  -*- lexical-binding: t -*-

;;; Commentary:

;; A request that arrives is only announced.  It takes no key until the person
;; opens it.

;;; Code:

(require 'diff-mode)
(require 'docsync-choice)
(require 'docsync-target)

(defconst docsync-approval--page "*docsync request*")

(defvar docsync-approval--open nil
  "The request that is being answered, as (BUFFER . ID).")

(defun docsync-approval--request ()
  "Return the request that waits in the current conversation."
  (plist-get docsync-link-status :permission))

(defun docsync-approval--headline (title)
  "Return who asks for TITLE in the current conversation."
  (docsync-show-one-line
   (format "%s asks in %s: %s" (or (plist-get docsync-link-status :agent) "The agent")
           (buffer-name) title)))

(defun docsync-approval--withdraw ()
  "Leave the minibuffer if the request that it asks about waits no more."
  (pcase docsync-approval--open
    (`(,buffer . ,id)
     (unless (and (buffer-live-p buffer)
                  (equal id (plist-get (with-current-buffer buffer (docsync-approval--request)) :id)))
       (docsync-show-say "the request waits no more")
       (throw 'docsync-approval--withdrawn nil)))))

(defun docsync-approval--announce ()
  "Announce the requests that wait, apart from one that is being answered."
  (let ((lines nil))
    (dolist (buffer (docsync-state-buffers))
      (with-current-buffer buffer
        (when (and (docsync-approval--request) (not (eq buffer (car docsync-approval--open))))
          (push (docsync-approval--headline
                 (truncate-string-to-width (plist-get (docsync-approval--request) :title) 160 nil nil "…"))
                lines))))
    (docsync-show-requests
     (when lines
       (concat (propertize (string-join (sort lines #'string<) "\n") 'face 'warning)
               (with-current-buffer (window-buffer)
                 (substitute-command-keys "\nRead it and answer with \\[docsync-approve]")))))))

(defun docsync-approval--refresh ()
  "Bring the screen into line with the requests that wait."
  (docsync-approval--announce)
  (when docsync-approval--open
    (run-at-time 0 nil #'docsync-approval--withdraw)))
(add-hook 'docsync-link-status-hook #'docsync-approval--refresh)

(defun docsync-approval--choices (request)
  "Return the answers to REQUEST as pairs of a label and params.
Exactly one denies.  It is the first, which some completion packages select."
  (let* ((options (plist-get request :options))
         (is-denial (lambda (option) (string-prefix-p "reject" (plist-get option :kind))))
         (denial (or (seq-find (lambda (option) (equal (plist-get option :kind) "reject_once")) options)
                     (seq-find is-denial options)))
         (choice (lambda (option) (list (plist-get option :name) :option (plist-get option :id)))))
    (cons (if denial (funcall choice denial) '("Deny" :deny t))
          (mapcar choice (seq-remove is-denial options)))))

(defun docsync-approval--display (request)
  "Show the whole of REQUEST, and return its window."
  (let* ((detail (or (plist-get request :detail) ""))
         ;; Many a title is the command itself.
         (title (if (string-prefix-p (plist-get request :title) detail) "" (plist-get request :title))))
    (with-current-buffer (docsync-show-fill docsync-approval--page
                                            (concat (docsync-approval--headline title) "\n\n" detail)
                                            (and (string-search "\n@@ " detail) #'diff-mode))
      (setq word-wrap nil               ; each space that shows is in the text
            mode-line-format '(" The request: %p   C-M-v scrolls it, and C-g leaves it waiting"))
      (let ((window (display-buffer (current-buffer) '(display-buffer-at-bottom))))
        (when window (fit-window-to-buffer window))
        window))))

(defun docsync-approval--ask (request)
  "Show REQUEST, and return the params of the answer, or nil for none."
  (unwind-protect
      (catch 'docsync-approval--withdrawn
        (let ((docsync-approval--open (cons (current-buffer) (plist-get request :id))))
          (docsync-approval--announce)
          (let ((window (docsync-approval--display request)))
            (minibuffer-with-setup-hook (lambda () (setq minibuffer-scroll-window window))
              (docsync-choice-read "Answer" (docsync-approval--choices request))))))
    (docsync-show-remove docsync-approval--page)
    (docsync-approval--announce)))

(defun docsync-approve ()
  "Show the agent's whole request, and answer it.
An empty answer leaves the request waiting."
  (interactive)
  (docsync-show-command
    (with-current-buffer (or (docsync-target-with :permission) (current-buffer))
      (if-let* ((request (docsync-approval--request)))
          (when-let* ((answer (save-current-buffer (docsync-approval--ask request))))
            ;; With its id, the answer never goes to a later request.
            (docsync-link-call "doc/approve" (append (list :request (plist-get request :id)) answer)
                               (lambda (result) (docsync-show-say (plist-get result :message)))))
        (docsync-show-say "no request is waiting")))))

(provide 'docsync-approval)
;;; docsync-approval.el ends here
