;;; docsync-motion.el --- Move about a conversation, and fold it  -*- lexical-binding: t -*-

;;; Commentary:

;; The daemon's layout says where the turns and the prompt line are.

;;; Code:

(require 'docsync-target)

(defun docsync-motion--folds (start end)
  "Return the folds that touch the text from START to END."
  (seq-filter (lambda (overlay) (eq (overlay-get overlay 'invisible) 'docsync-fold))
              (overlays-in start end)))

(defun docsync-motion--go (line)
  "Put point at the start of LINE, counting from 0, and widen if need be."
  (let ((position (docsync-lines-position line)))
    (unless (<= (point-min) position (point-max)) (widen))
    (goto-char position)))

(defun docsync-motion--add-lines (line count)
  "Add COUNT blank lines before LINE, as an undo step of its own."
  (docsync-edit-step nil (lambda ()
                           (goto-char (docsync-lines-position line))
                           (insert (make-string (if (bolp) count (1+ count)) ?\n)))))

(defun docsync-motion-to-prompt (layout)
  "Go to the blank line of LAYOUT on which to type next, and make it if need be."
  (let ((line (plist-get layout :prompt_line)))
    (unless (or buffer-read-only (< line (plist-get (plist-get layout :draft) :end)))
      (docsync-motion--add-lines line 1))
    (docsync-motion--go line)
    (end-of-line)))

(defun docsync-motion-leave-prompt (layout)
  "Take point from the draft of LAYOUT to a fresh line below the prompt.
The answer will push it down, and a blank line keeps the two prompts apart."
  (let* ((draft (plist-get layout :draft))
         (end (plist-get draft :end))
         (in-prompt (and (not (plist-get layout :draft_empty))
                         (<= (plist-get draft :start) (docsync-lines-at (point)) (1- end))))
         (blanks 0))
    (when (and in-prompt (not buffer-read-only))
      (while (and (< blanks end) (docsync-lines-blank-p (- end blanks 1)))
        (cl-incf blanks))
      (when (< blanks 2)
        (docsync-motion--add-lines end (- 2 blanks)))
      (docsync-motion--go (+ (- end blanks) (max blanks 2) -1))
      (end-of-line))))

(defun docsync-prompt ()
  "Go to the line where the next prompt belongs."
  (interactive)
  (docsync-target-command
    (let ((layout (docsync-layout-now)))
      (docsync-target-visit)
      (push-mark nil t)
      (docsync-motion-to-prompt layout))))

(defun docsync-motion--stops (layout)
  "Return the first line of each turn of LAYOUT, and then that of its draft."
  (let ((draft (plist-get (plist-get layout :draft) :start)))
    (while (and (< draft (plist-get layout :prompt_line)) (docsync-lines-blank-p draft))
      (cl-incf draft))
    (append (mapcar (lambda (turn) (plist-get turn :start)) (plist-get layout :turns))
            (list draft))))

(defun docsync-next (count)
  "Go to the next turn, COUNT times.  The unsent prompt comes after the last."
  (interactive "p")
  (docsync-target-command
    (let ((stops (docsync-motion--stops (docsync-layout-now))))
      (docsync-target-visit)
      (let* ((line (docsync-lines-at (point)))
             (ahead (seq-filter (lambda (stop) (> (* (- stop line) count) 0))
                                (if (> count 0) stops (reverse stops))))
             (stop (car (last (seq-take ahead (abs count))))))
        (when stop
          (docsync-motion--go stop)
          (unless (eql stop (car (last stops)))
            (recenter 0)))))))          ; the answer is what they came to read

(defun docsync-previous (count)
  "Go to the previous turn, COUNT times."
  (interactive "p")
  (docsync-next (- count)))

(defun docsync-motion--body (turn)
  "Return the start and the end of what a fold hides of TURN, as a list."
  (save-excursion
    (save-restriction
      (widen)
      (goto-char (docsync-lines-position (plist-get turn :start)))
      (let ((start (line-end-position)))
        (goto-char (docsync-lines-position (plist-get turn :end)))
        (skip-chars-backward "\n" start)
        (list start (point))))))

(defun docsync-motion--toggle (turns)
  "Open the folds of TURNS, or if they have none fold each."
  (let* ((bodies (mapcar #'docsync-motion--body turns))
         (folds (seq-mapcat (lambda (body) (apply #'docsync-motion--folds body)) bodies)))
    (if folds
        (mapc #'delete-overlay folds)
      (pcase-dolist (`(,start ,end) bodies)
        (let ((fold (make-overlay start end nil t nil)))
          (overlay-put fold 'invisible 'docsync-fold)
          (overlay-put fold 'evaporate t)
          (overlay-put fold 'isearch-open-invisible #'delete-overlay)
          ;; Nothing is changed unseen.
          (overlay-put fold 'modification-hooks (list (lambda (overlay &rest _) (delete-overlay overlay))))
          (when (< start (point) (1+ end)) (goto-char start)))))))

(defun docsync-fold ()
  "Fold the turn at point down to its first line, or open it again."
  (interactive)
  (docsync-target-command
    (let* ((turns (plist-get (docsync-layout-now) :turns))
           (line (docsync-lines-at (point)))
           (turn (seq-find (lambda (turn) (<= (plist-get turn :start) line (1- (plist-get turn :end)))) turns)))
      (if turn
          (docsync-motion--toggle (list turn))
        (docsync-show-say "point is not in an answered turn")))))

(defun docsync-fold-all ()
  "Fold every turn, or open them all if any is folded."
  (interactive)
  (docsync-target-command
    (docsync-motion--toggle (plist-get (docsync-layout-now) :turns))))

(defvar docsync-motion-repeat-map
  (let ((map (make-sparse-keymap)))
    (define-key map "n" #'docsync-next)
    (define-key map "p" #'docsync-previous)
    map)
  "The keys that go on to another turn under `repeat-mode'.")
(put 'docsync-next 'repeat-map 'docsync-motion-repeat-map)
(put 'docsync-previous 'repeat-map 'docsync-motion-repeat-map)

(provide 'docsync-motion)
;;; docsync-motion.el ends here
