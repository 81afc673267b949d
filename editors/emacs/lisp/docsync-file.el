;;; docsync-file.el --- Save and reload without a question  -*- lexical-binding: t -*-

;;; Commentary:

;; A question would take the person's next key for its answer.  These saves
;; also run no hooks, so that no formatter trims the space that was just
;; typed.

;;; Code:

(require 'docsync-edit)
(require 'docsync-lines)
(require 'docsync-state)

(docsync-state-define docsync-file--saved nil
  "The text as it was last loaded or saved, and the file's time then, as a pair.")

(defun docsync-file-note ()
  "Remember the buffer's text as its file's, unless it is modified."
  (setq docsync-file--saved
        (unless (buffer-modified-p)
          (cons (docsync-lines-text) (visited-file-modtime)))))

(defun docsync-file-saved-text ()
  "Return the text as it was last loaded or saved, or nil if that is in doubt."
  (when (equal (cdr docsync-file--saved) (visited-file-modtime))
    (car docsync-file--saved)))

(defun docsync-file--coding ()
  "Return the coding system to save with.  A file of plain ASCII becomes UTF-8."
  (let ((coding (or buffer-file-coding-system 'undecided)))
    (if (memq (coding-system-base coding) '(undecided prefer-utf-8 us-ascii))
        (coding-system-change-text-conversion coding 'utf-8)
      coding)))

(defun docsync-file-format ()
  "Return the line end and the encoding, as params of editor/open."
  (let ((coding (docsync-file--coding)))
    (list :eol (pcase (coding-system-eol-type coding) (1 "\r\n") (2 "\r") (_ "\n"))
          :encoding (symbol-name (coding-system-base coding)))))

(defun docsync-file--read ()
  "Return the file's text and its coding system as a pair, or nil without a file."
  (let ((file buffer-file-name)
        (coding-system-for-read nil)
        (inhibit-null-byte-detection t)
        (inhibit-iso-escape-detection t))
    (with-temp-buffer
      (with-coding-priority '(utf-8)
        (ignore-error file-error
          (insert-file-contents file)
          (cons (buffer-string) last-coding-system-used))))))

(defun docsync-file-text ()
  "Return the file's text, or nil without a file."
  (car (docsync-file--read)))

(defun docsync-file-changed-p ()
  "Return non-nil if another program has changed the file's text."
  (let ((text (docsync-file-text))
        (saved (docsync-file-saved-text)))
    (cond ((or (not text) (equal text (docsync-lines-text))) nil)
          (saved (not (equal text saved)))
          (t (not (verify-visited-file-modtime))))))

(defun docsync-file--attributes ()
  "Return the attributes of the file, and not of a link to it."
  (file-attributes (file-truename buffer-file-name)))

(defun docsync-file-empty-p ()
  "Return non-nil if the file is empty, as it is while a program rewrites it."
  (eql 0 (file-attribute-size (docsync-file--attributes))))

(defun docsync-file-reload ()
  "Take the file's text as one undo step, and keep point with its line."
  ;; The time is read first, so that a later write is not taken for this one.
  (let ((time (file-attribute-modification-time (docsync-file--attributes)))
        (file (docsync-file--read))
        (inhibit-read-only t))
    (when (and time file)
      (docsync-edit-step nil (lambda () (docsync-edit-replace (point-min) (point-max) (car file))))
      (setq buffer-file-coding-system (cdr file))
      (set-visited-file-modtime time)
      (set-buffer-modified-p nil)
      (docsync-file-note))))

(defun docsync-file--write ()
  "Write the buffer to its file, and mark it as saved."
  (let ((coding-system-for-write (docsync-file--coding))
        (create-lockfiles nil)
        ;; With this name set, Emacs asks whether to overwrite a changed file.
        (buffer-file-truename nil))
    (write-region nil nil buffer-file-name nil 'silently)
    (setq buffer-file-coding-system coding-system-for-write))
  (set-visited-file-modtime)
  (set-buffer-modified-p nil)
  (delete-auto-save-file-if-necessary)
  (docsync-file-note))

(defun docsync-file--raw-line ()
  "Return the number of the first line with a byte that is no character, or nil."
  (when-let* ((index (string-match-p "[\x3fff80-\x3fffff]" (docsync-lines-text))))
    (1+ (docsync-lines-at (1+ index)))))

(defun docsync-file-save (force)
  "Save the buffer and return nil, or return the problem.
FORCE says that it already holds what another program wrote."
  (cond
   (buffer-read-only
    '(:message "the document was not saved: the buffer is read-only"
      :hint "Make it writable with M-x read-only-mode."))
   ((docsync-file--raw-line)            ; docsync could not read the file again
    (list :message (format "the document was not saved: line %d has a raw byte" (docsync-file--raw-line))
          :hint "Delete it, and save."))
   ((and (not force) (docsync-file-changed-p))
    '(:code "file_changed"
      :message "another program has changed the file, so it was not saved"
      :hint "Keep your text with M-x save-buffer, or take the file's with M-x revert-buffer."))
   ;; RACE: what another program writes between that check and this save is overwritten.
   (t (condition-case failure
          (ignore (docsync-file--write))
        (error (list :message (concat "the document was not saved: " (error-message-string failure))
                     :hint "Save it yourself."))))))

(provide 'docsync-file)
;;; docsync-file.el ends here
