-- Puts a document's state, and what an agent shows of its work, into words. An older daemon sends no work.
local M = {}

---@class docsync.Work
---@field plan? { text: string, status: string }[]
---@field notice? string the turn's latest warning or retry
---@field summary? string the plan's progress and the usage; after the turn, also its cost

local BOXES = { completed = "[x]", in_progress = "[>]" }
local NOTICE_CHARS = 40

local STATES = { open = "waiting for an answer", captured = "answering", written = "answered, not committed" }

---@param status docsync.Status
---@param role string
---@return string
function M.state(status, role)
  if status.permission then
    return "waiting for your approval: " .. status.permission.title
  elseif status.waiting then
    return "waiting: " .. status.waiting.message
  elseif role == "second" then
    return "open in another editor"
  elseif status.agent then
    local by_state = status.state == "open" and "thinking" or "answering"
    return status.agent .. ": " .. (status.activity or by_state)
  elseif status.failure then
    return "the last turn failed"
  end
  return STATES[status.state] or "ready"
end

---@param status docsync.Status
---@return string
function M.queued(status)
  if (status.queued or 0) == 0 then
    return ""
  end
  return (", %d queued"):format(status.queued) .. (status.queue_paused and " and paused" or "")
end

---Returns the start of a text, with a sign if there is more.
---@param text string
---@param chars integer
---@return string
function M.shorten(text, chars)
  local start = vim.fn.strcharpart(text, 0, chars)
  return start == text and text or start .. "…"
end

---Returns what follows the state in the status line, which has room only for the start of a notice.
---@param work? docsync.Work
---@return string
function M.suffix(work)
  if not work then
    return ""
  end
  local text = work.summary and " (" .. work.summary .. ")" or ""
  if work.notice then
    text = ("%s [! %s]"):format(text, M.shorten(work.notice, NOTICE_CHARS))
  end
  return text
end

---Returns all of it, as paragraphs.
---@param work? docsync.Work
---@return string[]
function M.paragraphs(work)
  if not work then
    return {}
  end
  local paragraphs = { work.summary }
  if work.plan then
    local lines = { "The plan:" }
    for _, step in ipairs(work.plan) do
      table.insert(lines, (BOXES[step.status] or "[ ]") .. " " .. step.text)
    end
    table.insert(paragraphs, table.concat(lines, "\n"))
  end
  if work.notice then
    table.insert(paragraphs, "The agent's notice:\n" .. work.notice)
  end
  return paragraphs
end

return M
