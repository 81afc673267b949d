;;; docsync-choice.el --- Ask the person to choose  -*- lexical-binding: t -*-

;;; Commentary:

;; It goes through `completing-read', so a completion package of the person's
;; own takes over.

;;; Code:

(require 'docsync-show)

(defun docsync-choice--distinct (choices)
  "Return CHOICES with labels of one line each that differ."
  (let ((distinct nil))
    (pcase-dolist (`(,text . ,value) choices)
      (let ((label (docsync-show-one-line text)))
        (while (or (string-empty-p label) (assoc-string label distinct t))
          (setq label (concat label "+")))
        (push (cons label value) distinct)))
    (nreverse distinct)))

(defun docsync-choice--prepare-minibuffer ()
  "Let a space be typed where it would complete a word."
  (when (eq (key-binding " ") #'minibuffer-complete-word)
    (use-local-map (make-composed-keymap '(keymap (?\s . self-insert-command)) (current-local-map)))))

(defun docsync-choice-read (question choices &optional many)
  "Ask QUESTION, and return the value of one of CHOICES, or nil for none.
They are pairs of a label and a value.  The prompt names them, unless they
are MANY.  There is no default, so that an empty answer chooses nothing."
  (let* ((choices (docsync-choice--distinct choices))
         (prompt (if many
                     (format "%s (TAB lists them): " question)
                   (format "%s (%s): " question (mapconcat #'car choices " / "))))
         (table (lambda (text predicate action)
                  (if (eq action 'metadata)
                      '(metadata (display-sort-function . identity) (cycle-sort-function . identity))
                    (complete-with-action action choices text predicate))))
         ;; An answer is known by its start.  Else "n" would be taken for "Allow once".
         (completion-styles (if many (append completion-styles '(substring)) '(basic)))
         (completion-ignore-case t))
    (docsync-moment-aside
      (minibuffer-with-setup-hook #'docsync-choice--prepare-minibuffer
        ;; No history either, since an old answer would be one key away.
        (cdr (assoc-string (completing-read prompt table nil t nil t) choices t))))))

(provide 'docsync-choice)
;;; docsync-choice.el ends here
