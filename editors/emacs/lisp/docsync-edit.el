;;; docsync-edit.el --- Change a buffer under the person's hands  -*- lexical-binding: t -*-

;;; Commentary:

;; Only what differs is replaced, and new text goes in before markers.  So
;; point, the mark and each window's point stay with the typing, also in a
;; buffer that is not showing.

;;; Code:

(require 'cl-lib)
(require 'docsync-lines)
(require 'docsync-state)
(require 'subr-x)

(defconst docsync-edit--mark "❯ "
  "What the daemon puts before a line of a prompt that has been sent.")

(docsync-state-define docsync-edit--step nil
  "The turn of the last patch and the buffer's tick after it, as a pair.")

(defun docsync-edit--split (text)
  "Return the lines of TEXT as a vector, each with its line end."
  (let ((lines (split-string text "\n")))
    (vconcat (mapcar (lambda (line) (concat line "\n")) (butlast lines))
             (remove "" (last lines)))))

(defun docsync-edit--shared (one other)
  "Return how many characters the strings ONE and OTHER start with alike."
  (let ((difference (compare-strings one nil nil other nil nil)))
    (if (eq difference t) (length one) (1- (abs difference)))))

(defun docsync-edit--swap (start old new)
  "Make the text OLD at START into NEW, leaving alone the ends that they share."
  (unless (equal old new)
    (let* ((tail (docsync-edit--shared (reverse old) (reverse new)))
           (old (substring old 0 (- (length old) tail)))
           (new (substring new 0 (- (length new) tail)))
           (head (docsync-edit--shared old new)))
      (goto-char (+ start head))
      (delete-region (point) (+ start (length old)))
      (insert-before-markers (substring new head)))))

(defun docsync-edit-replace (start end text)
  "Make the text from START to END into TEXT.  Call it in `docsync-edit-step'."
  (let* ((old (docsync-edit--split (buffer-substring-no-properties start end)))
         (new (docsync-edit--split text))
         (unmarked (lambda (lines)
                     (cl-map 'vector (lambda (line) (string-remove-prefix docsync-edit--mark line)) lines)))
         (i (length old))
         (j (length new)))
    ;; This works upwards.  The old lines from I on have become the new ones from J on.
    (cl-flet ((swap-back-to (old-start new-start)
                (let ((was (mapconcat #'identity (substring old old-start i) "")))
                  (cl-decf end (length was))
                  (docsync-edit--swap end was (mapconcat #'identity (substring new new-start j) ""))
                  (setq i old-start j new-start))))
      (pcase-dolist (`(,old-start ,old-end ,new-start ,_)
                     (append (docsync-lines-hunks (funcall unmarked old) (funcall unmarked new))
                             '((0 0 0 0))))
        (while (> i old-end)            ; these differ by a mark at most
          (swap-back-to (1- i) (1- j)))
        (swap-back-to old-start new-start)))))

(defun docsync-edit-step (turn change)
  "Call CHANGE in the widened buffer, as one undo step that lands whole or not.
If the last change of all was for the same TURN, they share the step."
  (let ((joins (and turn (equal docsync-edit--step (cons turn (buffer-chars-modified-tick)))))
        ;; With this name set, Emacs may ask about a lock or a changed file.
        (buffer-file-truename nil)
        (inhibit-modification-hooks nil)
        (deactivate-mark nil))
    (if (and joins (consp buffer-undo-list))
        (unless (car buffer-undo-list) (pop buffer-undo-list))
      (undo-boundary))
    (unwind-protect
        (save-excursion
          (save-restriction
            (widen)
            (atomic-change-group (funcall change))))
      (undo-boundary))
    (setq docsync-edit--step (cons turn (buffer-chars-modified-tick)))))

(defun docsync-edit-apply (edits turn)
  "Apply the EDITS of a patch for TURN."
  (docsync-edit-step
   turn
   (lambda ()
     (let ((count (1+ (docsync-lines-at (point-max)))))
       (dolist (edit (reverse edits))
         (let* ((first (plist-get edit :line))
                (after (+ first (plist-get edit :delete))))
           (unless (<= 0 first after count)
             (error "An edit is outside the buffer"))
           (docsync-edit-replace (docsync-lines-position first) (docsync-lines-position after)
                                 (plist-get edit :text))))))))

(provide 'docsync-edit)
;;; docsync-edit.el ends here
