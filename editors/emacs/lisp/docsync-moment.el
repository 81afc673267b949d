;;; docsync-moment.el --- When a buffer may be changed  -*- lexical-binding: t -*-

;;; Commentary:

;; Timers and process filters also run while a command waits, as for the
;; minibuffer.  Such a command may hold positions in its buffer, so no text
;; must move under it.

;;; Code:

(require 'docsync-state)

(defconst docsync-moment--poll-seconds 0.05)
(defconst docsync-moment--patience-seconds 10)
(defconst docsync-moment--pause-seconds 1.5
  "How long a question waits after the last key of someone who types.")

(defvar docsync-moment--commands nil
  "The commands that have not ended, as (RECURSION-DEPTH . BUFFER).")

(defvar docsync-moment--saving nil
  "The buffers that Emacs is saving.")

(defvar docsync-moment-blocked nil
  "Non-nil while a command waits for the daemon, and keys wait for it.")

(defun docsync-moment--command-ends ()
  "Note that no command runs at this depth."
  (let ((depth (recursion-depth)))
    (setq docsync-moment--commands
          (seq-filter (lambda (command) (< (car command) depth))
                      docsync-moment--commands))))

(defun docsync-moment--command-starts ()
  "Note that a command runs in the current buffer."
  (docsync-moment--command-ends)
  (push (cons (recursion-depth) (or (buffer-base-buffer) (current-buffer)))
        docsync-moment--commands))

(defun docsync-moment--save (save &rest arguments)
  "Call SAVE with ARGUMENTS, and note meanwhile that this buffer is being saved.
A timer or another buffer's command can save it too, and a formatter that
waits for a process then puts back the text that it started with."
  (let ((docsync-moment--saving (cons (or (buffer-base-buffer) (current-buffer)) docsync-moment--saving)))
    (apply save arguments)))

(defun docsync-moment-watch (on)
  "Keep track of the commands and saves that run if ON, and else stop."
  (setq docsync-moment--commands nil)
  (if on
      (advice-add 'basic-save-buffer :around #'docsync-moment--save)
    (advice-remove 'basic-save-buffer #'docsync-moment--save))
  (let ((change (if on #'add-hook #'remove-hook)))
    (funcall change 'pre-command-hook #'docsync-moment--command-starts)
    (funcall change 'post-command-hook #'docsync-moment--command-ends)))

(defun docsync-moment--in-command-p ()
  "Return non-nil if a command of this buffer is under way.
One does not count whose minibuffer or recursive edit has been left open."
  (seq-some (lambda (command)
              (and (eq (cdr command) (current-buffer))
                   (or (= (car command) (recursion-depth))
                       (window-minibuffer-p))))
            docsync-moment--commands))

(defun docsync-moment-composing-p ()
  "Return non-nil if an input method has unfinished text in this buffer."
  (bound-and-true-p quail-translating))

(defun docsync-moment-quiet-p ()
  "Return non-nil if this buffer may be saved or reloaded now."
  (not (or (and (docsync-moment--in-command-p) (not docsync-moment-blocked))
           (memq (current-buffer) docsync-moment--saving)
           (docsync-moment-composing-p)
           (bound-and-true-p isearch-mode)
           (and completion-in-region-mode (eq (current-buffer) (window-buffer))))))

(defun docsync-moment-editable-p ()
  "Return non-nil if this buffer can take a patch now."
  (and (docsync-moment-quiet-p) (not buffer-read-only) (not docsync-moment-blocked)))

(defun docsync-moment-when (predicate action)
  "Call ACTION in this buffer as soon as PREDICATE holds there."
  (if (funcall predicate)
      (funcall action)
    (run-at-time docsync-moment--poll-seconds nil
                 (docsync-state-bind #'docsync-moment-when) predicate action)))

(defun docsync-moment-block (start)
  "Call START with a callback, and wait for that to get a problem or a result.
Return (PROBLEM . RESULT)."
  (let ((deadline (+ (float-time) docsync-moment--patience-seconds))
        (docsync-moment-blocked t)
        (outcome nil))
    (funcall start (lambda (problem result) (setq outcome (cons problem result))))
    (while (and (not outcome) (< (float-time) deadline))
      (accept-process-output nil 0.005))
    (or outcome
        '((:message "the daemon does not answer"
           :hint "Try again, or run `docsync doctor` in a shell.")))))

(defmacro docsync-moment-aside (&rest body)
  "Run BODY, a question that holds no positions, and let answers stream meanwhile."
  (declare (indent 0) (debug t))
  `(let ((docsync-moment--commands nil))
     ,@body))

(defun docsync-moment-ask-later (keys ask)
  "Call ASK, which reads from the minibuffer, when that takes no one's typing.
KEYS is what `num-nonmacro-input-events' was at the command that led to it."
  (run-at-time
   docsync-moment--poll-seconds nil
   (docsync-state-bind
    (lambda ()
      (let ((has-paused (or (= keys num-nonmacro-input-events)
                            (time-less-p docsync-moment--pause-seconds (or (current-idle-time) 0))))
            (is-occupied (or docsync-moment--commands (active-minibuffer-window) (input-pending-p))))
        (if (and has-paused (not is-occupied))
            ;; No command led to this, which Emacs would take for a click.  And no single key must answer it.
            (let ((use-dialog-box nil)
                  (use-short-answers nil))
              (with-local-quit (funcall ask)))
          (docsync-moment-ask-later keys ask)))))))

(provide 'docsync-moment)
;;; docsync-moment.el ends here
