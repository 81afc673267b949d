;;; docsync-lines.el --- Lines, and which of them differ  -*- lexical-binding: t -*-

;;; Commentary:

;; Emacs can make one text into another with `replace-buffer-contents', but it
;; does not say what differed, and it matches single letters of unrelated
;; lines, which would scatter point.

;;; Code:

(require 'cl-lib)

(defun docsync-lines--anchor (old new old-start old-end new-start new-end)
  "Return the indexes (I . J) of a line that both OLD and NEW have once.
Only the lines from OLD-START to OLD-END and from NEW-START to NEW-END
count.  Of several it takes the middle one, and without any it returns nil."
  (let ((in-old (make-hash-table :test #'equal))
        (in-new (make-hash-table :test #'equal)))
    (cl-loop for i from old-start below old-end do (push i (gethash (aref old i) in-old)))
    (cl-loop for j from new-start below new-end do (push j (gethash (aref new j) in-new)))
    (let ((pairs (cl-loop for i from old-start below old-end
                          for line = (aref old i)
                          when (and (length= (gethash line in-old) 1) (length= (gethash line in-new) 1))
                          collect (cons i (car (gethash line in-new))))))
      (nth (/ (length pairs) 2) pairs))))

(defun docsync-lines--between (old new old-start old-end new-start new-end)
  "Return the hunks that make some lines of OLD into some of NEW, the last first.
They are those from OLD-START to OLD-END, and from NEW-START to NEW-END."
  (cl-flet ((both-have-lines () (and (< old-start old-end) (< new-start new-end))))
    ;; The end goes first, so that a blank line with point on it stays below new text.
    (while (and (both-have-lines) (equal (aref old (1- old-end)) (aref new (1- new-end))))
      (cl-decf old-end)
      (cl-decf new-end))
    (while (and (both-have-lines) (equal (aref old old-start) (aref new new-start)))
      (cl-incf old-start)
      (cl-incf new-start))
    (pcase (and (both-have-lines)
                (docsync-lines--anchor old new old-start old-end new-start new-end))
      (`(,i . ,j) (nconc (docsync-lines--between old new (1+ i) old-end (1+ j) new-end)
                         (docsync-lines--between old new old-start i new-start j)))
      (_ (unless (and (= old-start old-end) (= new-start new-end))
           (list (list old-start old-end new-start new-end)))))))

(defun docsync-lines-hunks (old new)
  "Return where the vectors of lines OLD and NEW differ, the last place first.
Each hunk is a list of its start and end in OLD, and those in NEW."
  (docsync-lines--between old new 0 (length old) 0 (length new)))

(defun docsync-lines-split (text)
  "Return TEXT as a vector of lines, as the protocol has them."
  (vconcat (split-string text "\n")))

(defun docsync-lines-text ()
  "Return all of the current buffer's text, whatever it is narrowed to."
  (save-restriction
    (widen)
    (buffer-substring-no-properties (point-min) (point-max))))

(defun docsync-lines-position (line)
  "Return where LINE starts, counting from 0, or the end if there is none."
  (save-excursion
    (save-restriction
      (widen)
      (goto-char (point-min))
      (when (> (forward-line line) 0) (goto-char (point-max)))
      (point))))

(defun docsync-lines-at (position)
  "Return the line that has POSITION, counting from 0."
  (save-restriction
    (widen)
    (1- (line-number-at-pos position))))

(defun docsync-lines-blank-p (line)
  "Return non-nil if LINE is blank."
  (save-excursion
    (save-restriction
      (widen)
      (goto-char (docsync-lines-position line))
      (looking-at-p "[ \t\r]*$"))))

(provide 'docsync-lines)
;;; docsync-lines.el ends here
