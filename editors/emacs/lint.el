;;; lint.el --- Byte-compile the package and run checkdoc on it  -*- lexical-binding: t -*-

;;; Commentary:

;; Run by ./check.  Any warning fails it, and no compiled file is left behind.

;;; Code:

(require 'bytecomp)
(require 'checkdoc)

(let* ((scratch (make-temp-file "docsync-lint" t))
       (byte-compile-error-on-warn t)
       (byte-compile-dest-file-function
        (lambda (file) (expand-file-name (concat (file-name-nondirectory file) "c") scratch)))
       ;; This check takes any verb in a first line for its first word.
       (checkdoc-verb-check-experimental-flag nil)
       (failed nil)
       (checkdoc-create-error-function
        (lambda (text start &rest _)
          (setq failed t)
          (message "%s:%d: %s" (buffer-name) (line-number-at-pos start) text)
          nil)))
  (dolist (file (directory-files "lisp" t "\\.el\\'"))
    (unless (byte-compile-file file) (setq failed t))
    (with-current-buffer (find-file-noselect file)
      (checkdoc-current-buffer t)))
  (delete-directory scratch t)
  (kill-emacs (if failed 1 0)))

;;; lint.el ends here
