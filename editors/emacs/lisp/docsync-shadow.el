;;; docsync-shadow.el --- The text that the daemon knows of  -*- lexical-binding: t -*-

;;; Commentary:

;; Changes are found by comparing the buffer with a copy.  Change hooks would
;; miss those made in an indirect buffer or under
;; `inhibit-modification-hooks', and a patch would then land in the wrong
;; place.

;;; Code:

(require 'docsync-lines)
(require 'docsync-state)

(docsync-state-define docsync-shadow--copy nil
  "The buffer with the copy, or nil if the daemon needs the whole text.")

(docsync-state-define docsync-shadow--tick nil
  "The `buffer-chars-modified-tick' when the copy was last brought up to date.")

(defun docsync-shadow-exists-p ()
  "Return non-nil if there is a copy."
  (buffer-live-p docsync-shadow--copy))

(defun docsync-shadow-current-p ()
  "Return non-nil if the copy has the buffer's text."
  (and (docsync-shadow-exists-p) (= docsync-shadow--tick (buffer-chars-modified-tick))))

(defun docsync-shadow-drop ()
  "Give the copy up."
  (when (docsync-shadow-exists-p)
    (kill-buffer docsync-shadow--copy)))

(defun docsync-shadow-start ()
  "Copy the buffer afresh, and return its lines."
  (docsync-shadow-drop)
  (let ((text (docsync-lines-text)))
    (setq docsync-shadow--copy (generate-new-buffer " *docsync copy*" t)
          docsync-shadow--tick (buffer-chars-modified-tick))
    (with-current-buffer docsync-shadow--copy (insert text))
    (docsync-lines-split text)))

(defun docsync-shadow--shared-end (most)
  "Return how many characters, up to MOST, end both the buffer and the copy."
  (let ((end (point-max))
        (copy-end (1+ (buffer-size docsync-shadow--copy)))
        (shared 0))
    (while (< shared most)
      (let ((guess (/ (+ shared most 1) 2)))
        (if (zerop (compare-buffer-substrings nil (- end guess) (- end shared)
                                              docsync-shadow--copy (- copy-end guess) (- copy-end shared)))
            (setq shared guess)
          (setq most (1- guess)))))
    shared))

(defun docsync-shadow--replace (start kept text)
  "Replace the copy's text from START, but for the last KEPT characters, by TEXT.
Return what was there."
  (with-current-buffer docsync-shadow--copy
    (goto-char start)
    (prog1 (delete-and-extract-region start (- (point-max) kept))
      (insert text))))

(defun docsync-shadow--catch-up (head)
  "Bring the copy, of which the first HEAD characters are right, up to date.
Return the changes."
  (let* ((tail (docsync-shadow--shared-end (- (min (buffer-size) (buffer-size docsync-shadow--copy)) head)))
         (start (progn (goto-char (1+ head)) (skip-chars-backward "^\n") (point)))
         (end (progn (goto-char (- (point-max) tail)) (skip-chars-forward "^\n") (point)))
         (text (buffer-substring-no-properties start end))
         (old (docsync-lines-split (docsync-shadow--replace start (- (point-max) end) text)))
         (new (docsync-lines-split text))
         (line (docsync-lines-at start)))
    (mapcar (pcase-lambda (`(,old-start ,old-end ,new-start ,new-end))
              (list :start (+ line old-start) :end (+ line old-end)
                    :lines (substring new new-start new-end)))
            (docsync-lines-hunks old new))))

(defun docsync-shadow-take ()
  "Bring the copy up to date, and return the changes for editor/change."
  (unless (docsync-shadow-current-p)
    (setq docsync-shadow--tick (buffer-chars-modified-tick))
    (save-excursion
      (save-restriction
        (widen)
        (let* ((case-fold-search nil)
               (difference (compare-buffer-substrings nil nil nil docsync-shadow--copy nil nil)))
          (unless (zerop difference)
            (docsync-shadow--catch-up (1- (abs difference)))))))))

(provide 'docsync-shadow)
;;; docsync-shadow.el ends here
