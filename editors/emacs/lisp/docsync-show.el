;;; docsync-show.el --- Tell the person things  -*- lexical-binding: t -*-

;;; Commentary:

;; The echo area is cleared by the next key, so what must be seen by someone
;; who is typing goes to a small window at the bottom.  That window never
;; takes the focus.  An agent chooses many of these texts, so none is read as
;; a format or as markup.

;;; Code:

(require 'docsync-moment)
(require 'subr-x)

(defconst docsync-show--board "*docsync*")
(defconst docsync-show--notice-seconds 15)

(defvar docsync-show-last-notice nil
  "The last notice, for reading again.")

(defvar docsync-show--notice-timer nil
  "The timer that takes the notice away, while one shows.")

(defvar docsync-show--requests nil
  "The text that announces the requests that wait.")

(defun docsync-show-one-line (text)
  "Return TEXT with a space for each control character."
  (replace-regexp-in-string "[[:cntrl:]]" " " text))

(defun docsync-show-say (text)
  "Show TEXT in the echo area."
  (message "docsync: %s" (docsync-show-one-line text)))

(defun docsync-show-fill (name text &optional mode)
  "Return the read-only buffer NAME, with TEXT in it.
A new one gets the major mode MODE, by default `special-mode'."
  (with-current-buffer (get-buffer-create name)
    (unless (derived-mode-p (or mode 'special-mode))
      (setq buffer-read-only t)         ; which gives Diff mode its short keys
      (funcall (or mode #'special-mode)))
    (setq buffer-undo-list t
          truncate-lines nil)
    (setq-local truncate-partial-width-windows nil)
    (unless (equal text (buffer-string))
      (let ((inhibit-read-only t))
        (erase-buffer)
        (insert text)
        (goto-char (point-min))))
    (current-buffer)))

(defun docsync-show-remove (name)
  "Kill the buffer NAME, if there is one, and give its windows back."
  (when (get-buffer name)
    (save-current-buffer (quit-windows-on name t))
    (when (get-buffer name) (kill-buffer name))))

(defun docsync-show--draw ()
  "Show the requests and the notice, or take their window away."
  (let ((parts (delq nil (list docsync-show--requests
                               (and docsync-show--notice-timer docsync-show-last-notice)))))
    (if (not parts)
        (docsync-show-remove docsync-show--board)
      (with-current-buffer (docsync-show-fill docsync-show--board (string-join parts "\n"))
        (setq mode-line-format nil
              word-wrap t)
        ;; The new window starts with half of the frame, which the others may not have to spare.
        (if-let* ((window (let ((window-min-height 1))
                            (display-buffer-in-side-window
                             (current-buffer)
                             '((side . bottom) (window-parameters (no-other-window . t)))))))
            (fit-window-to-buffer window 10 1)
          (message "%s" (buffer-string)))))))

(defun docsync-show-requests (text)
  "Announce the requests that wait with TEXT, or with nil that there is none."
  (unless (equal text docsync-show--requests)
    (setq docsync-show--requests text)
    (docsync-show--draw)))

(defun docsync-show-dismiss ()
  "Take the notice away."
  (when docsync-show--notice-timer
    (cancel-timer docsync-show--notice-timer)
    (setq docsync-show--notice-timer nil)
    (docsync-show--draw)))

(defun docsync-show-notice (text)
  "Show TEXT for a while, and log it among the messages."
  (when docsync-show--notice-timer (cancel-timer docsync-show--notice-timer))
  (setq docsync-show-last-notice (concat "docsync: " text)
        docsync-show--notice-timer (run-at-time docsync-show--notice-seconds nil #'docsync-show-dismiss))
  (let ((inhibit-message t))
    (message "%s" docsync-show-last-notice))
  (docsync-show--draw))

(defun docsync-show--in-emacs-terms (phrase)
  "Return the Emacs command for PHRASE, or PHRASE if there is none.
It is a quoted command line, with any words that add arguments to it."
  (save-match-data
    (let* ((line (string-remove-suffix " with the file's name" phrase))
           (words (split-string (string-trim line "`docsync " "`") " +\\(FILE *\\)?" t))
           (name (concat "docsync-" (string-replace "--" "" (string-join words "-")))))
      (if (commandp (intern-soft name)) (concat "M-x " name) phrase))))

(defun docsync-show-reword (text)
  "Return TEXT with Emacs's commands in place of the program's."
  (replace-regexp-in-string "`docsync [^`]*`\\( with the file's name\\( and --[a-z-]+\\)?\\)?"
                            #'docsync-show--in-emacs-terms
                            ;; Only the program has that flag.
                            (string-remove-suffix "; --turn names an earlier one" text)
                            t t))

(defun docsync-show-describe (problem)
  "Return PROBLEM with its remedy, for the current buffer's file."
  (let ((hint (docsync-show-reword (or (plist-get problem :hint) "")))
        (key (or (plist-get problem :key) "")))
    (unless (string-empty-p key)
      (setq hint (string-replace " KEY" (concat " " key) hint)))
    (when buffer-file-name
      (setq hint (string-replace
                  " FILE" (concat " " (shell-quote-argument (file-name-nondirectory buffer-file-name))) hint)))
    (string-trim-right (concat (plist-get problem :message) "\n" hint))))

(defun docsync-show-problem (problem)
  "Show PROBLEM as a notice."
  (if (equal (plist-get problem :code) "cancelled")
      (docsync-show-say "cancelled")
    (docsync-show-notice (docsync-show-describe problem))))

(defun docsync-show-fail (problem)
  "Show PROBLEM, and end the command.
It signals no error, since that would discard the keys typed meanwhile."
  (docsync-show-problem problem)
  (throw 'docsync-show-failed nil))

(defmacro docsync-show-command (&rest body)
  "Run BODY as a command, which `docsync-show-fail' may end."
  (declare (indent 0) (debug t))
  `(catch 'docsync-show-failed
     (docsync-show-dismiss)
     ,@body))

(defun docsync-show-await (start)
  "Call START with a callback, and return the result that it gets, or fail."
  (pcase-let ((`(,problem . ,result) (docsync-moment-block start)))
    (if problem (docsync-show-fail problem) result)))

(provide 'docsync-show)
;;; docsync-show.el ends here
