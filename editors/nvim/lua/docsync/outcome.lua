-- Tells the person how a turn ended.
local show = require("docsync.show")

local M = {}

---@class docsync.Closeout
---@field commit? string
---@field no_changes? boolean
---@field conflicts? { component: string }[]
---@field warnings? { message: string }[]
---@field uncommitted? { code: string, message: string }
---@field usage? table
---@field changed? integer

---Where the person knows that nothing is committed, by the reason and the work tree.
---@type table<string, boolean>
local told = {}

---@param count integer
---@return string
local function files(count)
  return count == 1 and "1 file" or count .. " files"
end

---@param document docsync.Attachment
---@param result docsync.Closeout
---@return string[]
local function notes(document, result)
  local all = {}
  for _, conflict in ipairs(result.conflicts or {}) do
    table.insert(all, ("you edited %q, so the agent's version is at the end of the answer"):format(conflict.component))
  end
  for _, warning in ipairs(result.warnings or {}) do
    table.insert(all, warning.message)
  end
  local place = result.uncommitted and result.uncommitted.code .. " " .. document.endpoint.root
  if place and not told[place] then
    told[place] = true
    table.insert(all, "answers are saved but not committed: " .. result.uncommitted.message)
  end
  return all
end

---@param document docsync.Attachment
---@param result docsync.Closeout
function M.warn(document, result)
  local noted = notes(document, result)
  if #noted > 0 then
    show.notice(table.concat(noted, "\n"))
  end
end

---@param document docsync.Attachment
---@param result docsync.Closeout
---@param otherwise string what happened, if there is no commit
function M.tell(document, result, otherwise)
  M.warn(document, result)
  if result.no_changes and next(result.warnings or {}) then -- such as that a queued prompt was edited
    return show.say("nothing was sent")
  end
  local parts = { otherwise }
  if result.commit then
    parts[1] = "committed " .. result.commit:sub(1, 7)
  elseif result.no_changes then
    parts[1] = "nothing new"
  end
  if document.buf ~= vim.api.nvim_get_current_buf() then
    parts[1] = parts[1] .. " in " .. document:label()
  end
  if (result.changed or 0) > 0 then
    table.insert(parts, files(result.changed) .. " changed (:Docsync changes)")
  end
  local work = result.usage and document.status.work -- without usage, the status is of an earlier turn
  if work and work.summary then
    table.insert(parts, work.summary)
  end
  show.say(table.concat(parts, ", "))
end

return M
