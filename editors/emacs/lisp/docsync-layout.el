;;; docsync-layout.el --- Draw a conversation  -*- lexical-binding: t -*-

;;; Commentary:

;; The daemon says whose each line is and where the next prompt goes.
;; Overlays show that, so it moves along with edits and leaves the major
;; mode's own colours alone.

;;; Code:

(require 'docsync-link)
(require 'docsync-status)

(defface docsync-person '((t :inherit font-lock-builtin-face :weight bold))
  "The face of your own lines."
  :group 'docsync)

(defface docsync-agent '((t))
  "The face of the agent's lines.  By default they keep Markdown's colours."
  :group 'docsync)

(defface docsync-marker '((t :inherit shadow))
  "The face of docsync's markers and of the frontmatter."
  :group 'docsync)

(defface docsync-hint '((t :inherit shadow :slant italic))
  "The face of the hint on an empty prompt line."
  :group 'docsync)

(defconst docsync-layout--faces
  '(("person" . docsync-person) ("agent" . docsync-agent) ("marker" . docsync-marker)))

(docsync-state-define docsync-layout--timer nil
  "The timer that asks for the next layout.")

(docsync-state-define docsync-layout--hint nil
  "The overlay with the hint.")

(docsync-state-define docsync-layout--seconds 0
  "How long the last layout took to draw.")

(defun docsync-layout-clear ()
  "Take away all that was drawn."
  (save-restriction
    (widen)
    (remove-overlays nil nil 'docsync-layout t)))

(defun docsync-layout--draw-spans (spans)
  "Draw SPANS, which ascend."
  (goto-char (point-min))
  (let ((line 0))
    (cl-flet ((advance (to)
                (forward-line (- to line))
                (setq line to)
                (point)))
      (dolist (span spans)
        (let ((overlay (make-overlay (advance (plist-get span :start)) (advance (plist-get span :end)))))
          (overlay-put overlay 'docsync-layout t)
          (overlay-put overlay 'evaporate t)
          (overlay-put overlay 'priority -60) ; below the region and the current line
          (overlay-put overlay 'face (cdr (assoc (plist-get span :kind) docsync-layout--faces))))))))

(defun docsync-layout--draw-hint (layout)
  "Say on the empty prompt line of LAYOUT what goes on, or what to do."
  (let* ((line (plist-get layout :prompt_line))
         (position (docsync-lines-position line))
         (text (cond ((plist-get docsync-link-status :agent)
                      (concat (string-remove-suffix "…" (docsync-status-brief)) "…"))
                     ((plist-get layout :draft_empty)
                      (substitute-command-keys "Type a prompt, and send it with \\[docsync-run]")))))
    (when (and text (< line (plist-get (plist-get layout :draft) :end)) (docsync-lines-blank-p line))
      (setq docsync-layout--hint (make-overlay position position))
      (overlay-put docsync-layout--hint 'docsync-layout t)
      (overlay-put docsync-layout--hint 'after-string
                   (propertize (substring-no-properties text) 'face 'docsync-hint 'cursor t)))))

(defun docsync-layout--current-p (layout)
  "Return non-nil if LAYOUT describes the buffer as it now is."
  (and (eql (plist-get layout :seq) docsync-mirror-seq) (docsync-shadow-current-p)))

(defun docsync-layout--draw (problem layout)
  "Unless there is a PROBLEM, draw LAYOUT if it is not outdated."
  (when (and (not problem) (docsync-layout--current-p layout))
    (let ((start (float-time)))
      (docsync-layout-clear)
      (save-excursion
        (save-restriction
          (widen)
          (docsync-layout--draw-spans (plist-get layout :spans))
          (docsync-layout--draw-hint layout)))
      (setq docsync-layout--seconds (- (float-time) start)))))

(defun docsync-layout--ask ()
  "Ask for the layout, to draw it."
  (when docsync-link-role
    (docsync-link-request "editor/layout" nil #'docsync-layout--draw)))

(defun docsync-layout-outdate (&optional typed)
  "Have the layout drawn again soon.  If the person has TYPED, wait for a pause."
  (when-let* ((position (and docsync-layout--hint (overlay-start docsync-layout--hint))))
    (unless (docsync-lines-blank-p (docsync-lines-at position))
      (delete-overlay docsync-layout--hint)))
  (when (and typed docsync-layout--timer)
    (cancel-timer docsync-layout--timer))
  (when (and docsync-state-id (not (memq docsync-layout--timer timer-list)))
    (setq docsync-layout--timer
          ;; A long conversation is drawn less often, so that keys get most of the time.
          (run-at-time (min 2 (+ (if typed 0.15 0.04) (* 10 docsync-layout--seconds)))
                       nil (docsync-state-bind #'docsync-layout--ask)))))

(defun docsync-layout-now ()
  "Return the layout of the buffer as it now is, or fail."
  (let* ((tick (buffer-chars-modified-tick))
         (layout (docsync-link-fetch "editor/layout")))
    (if (= tick (buffer-chars-modified-tick))
        layout
      (docsync-layout-now))))           ; it was reloaded meanwhile

(provide 'docsync-layout)
;;; docsync-layout.el ends here
