;;; docsync-json.el --- JSON as property lists  -*- lexical-binding: t -*-

;;; Commentary:

;; Objects are property lists, arrays are lists when read and vectors when
;; written, and both null and false are read as nil.

;;; Code:

(require 'json)

(defun docsync-json-read (text)
  "Return the value that TEXT spells."
  (condition-case nil
      (json-parse-string text :object-type 'plist :array-type 'list
                         :null-object nil :false-object nil)
    ;; Emacs 28 may be built without the fast parser, which also refuses NUL.
    (error (let ((json-object-type 'plist)
                 (json-key-type nil)
                 (json-array-type 'list)
                 (json-false nil)
                 (json-null nil))
             (json-read-from-string text)))))

(defun docsync-json-write (value)
  "Return VALUE as JSON, in bytes of UTF-8."
  (let ((json-encoding-pretty-print nil)
        (json-null nil))
    (encode-coding-string (json-encode value) 'utf-8-unix)))

(provide 'docsync-json)
;;; docsync-json.el ends here
