;;; docsync-follow.el --- Keep a streaming answer in view  -*- lexical-binding: t -*-

;;; Commentary:

;; A window follows for as long as it shows the place where new text goes.
;; Point is where the person types, so it stays, and stays in view.

;;; Code:

(require 'docsync-lines)
(require 'seq)

(defun docsync-follow--reveal (window position)
  "Scroll WINDOW down towards POSITION, as far as its point allows."
  (save-excursion
    (let ((highest (progn (goto-char (window-point window))
                          (vertical-motion (- scroll-margin) window)
                          (point))))
      (goto-char (max position (window-point window)))
      (vertical-motion (min 0 (- (+ 2 scroll-margin) (window-body-height window))) window)
      (when (> (min (point) highest) (window-start window))
        (set-window-start window (min (point) highest) t)))))

(defun docsync-follow-around (edits apply)
  "Call APPLY to apply EDITS, and scroll the windows that watch them."
  (let ((newest (seq-find (lambda (edit) (string-search "\n" (plist-get edit :text))) (reverse edits))))
    (if (not newest)
        (funcall apply)
      (let* ((start (docsync-lines-position (plist-get newest :line)))
             (end (copy-marker (docsync-lines-position (+ (plist-get newest :line) (plist-get newest :delete)))))
             (watching (seq-filter (lambda (window)
                                     (and (<= (window-start window) end) (<= start (window-end window t))))
                                   (get-buffer-window-list nil nil t))))
        (funcall apply)
        (dolist (window watching)
          (docsync-follow--reveal window (min (1- end) (point-max))))
        (set-marker end nil)))))

(provide 'docsync-follow)
;;; docsync-follow.el ends here
