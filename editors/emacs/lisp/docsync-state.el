;;; docsync-state.el --- What a conversation's buffer remembers  -*- lexical-binding: t -*-

;;; Commentary:

;; An attachment outlives a revert and a change of major mode, so its
;; variables are permanent locals.  They all go when it ends.

;;; Code:

(require 'seq)

(defvar docsync-state--variables nil
  "The variables that belong to an attachment.")

(defmacro docsync-state-define (name value documentation)
  "Define NAME as a variable of the attachment, with VALUE and DOCUMENTATION."
  (declare (indent defun) (doc-string 3))
  `(progn
     (defvar-local ,name ,value ,documentation)
     (put ',name 'permanent-local t)
     (add-to-list 'docsync-state--variables ',name)))

(docsync-state-define docsync-state-id nil
  "The name of this attachment for every daemon that it meets, or nil.")

(docsync-state-define docsync-state-file nil
  "The file that the buffer visited when it was attached.")

(defun docsync-state-begin ()
  "Give the current buffer a new attachment."
  (setq docsync-state-id (format "emacs-%d-%s" (emacs-pid) (gensym))
        docsync-state-file buffer-file-name))

(defun docsync-state-forget ()
  "Forget the current buffer's attachment."
  (mapc #'kill-local-variable docsync-state--variables))

(defun docsync-state-buffers ()
  "Return the attached buffers, the most recently used first."
  (seq-filter (lambda (buffer)
                (and (buffer-local-value 'docsync-state-id buffer) (not (buffer-base-buffer buffer))))
              (buffer-list)))

(defun docsync-state-bind (function)
  "Return FUNCTION tied to the current buffer.
It runs in that buffer, and does nothing once this attachment has ended."
  (let ((buffer (current-buffer))
        (id docsync-state-id))
    (lambda (&rest arguments)
      (when (buffer-live-p buffer)
        (with-current-buffer buffer
          (when (equal id docsync-state-id)
            (apply function arguments)))))))

(defun docsync-state-add-hook (hook function &optional depth)
  "Add FUNCTION to this buffer's HOOK at DEPTH, whatever its major mode becomes."
  (put function 'permanent-local-hook t)
  (add-hook hook function depth t))

(provide 'docsync-state)
;;; docsync-state.el ends here
