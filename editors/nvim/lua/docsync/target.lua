-- Says which conversation a command is meant for, and shows it.
local attachment = require("docsync.attachment")
local program = require("docsync.program")

local api = vim.api
local M = {}

---@type docsync.Error
M.NONE_OPEN = { message = "no conversation is open", hint = "Start one with :Docsync new plan.md" }

local last ---@type string? the file of the conversation that was used last

---@param buf integer
---@return boolean
function M.is_markdown(buf)
  local extension = api.nvim_buf_get_name(buf):lower():match("%.(%a+)$")
  return vim.bo[buf].buftype == "" and vim.list_contains({ "md", "markdown", "mdx" }, extension)
end

---Notes that a buffer is in use, if it is a conversation.
---@param buf integer
function M.touch(buf)
  local document = attachment.of(buf)
  if document and document.conversation then
    last = document.name
  end
end

---Returns a buffer's conversation, and attaches it if need be. It returns neither value for a file that is none.
---@param buf integer
---@return docsync.Attachment? document
---@return docsync.Error? err
function M.of(buf)
  local document = attachment.of(buf)
  if document and document.conversation then
    return document
  elseif not M.is_markdown(buf) then
    return nil
  end
  local err, endpoint = program.fetch({ "endpoint", "--if-conversation", api.nvim_buf_get_name(buf) })
  if err and err.code ~= "bad_path" then
    return nil, err
  elseif err or not endpoint.url then
    return nil
  end
  document = attachment.attach(buf, endpoint)
  document.conversation = true
  return document
end

---@param document docsync.Attachment
---@return integer
local function urgency(document)
  local status = document.status
  local at_work = status.agent or status.state == "open" or status.state == "captured"
  return (status.permission and 4 or at_work and 2 or 0) + (document.name == last and 1 or 0)
end

---Returns the conversation in a file, which is loaded again if it has been closed.
---@param file string
---@return docsync.Attachment?
function M.named(file)
  local buf = vim.fn.bufadd(file)
  if not api.nvim_buf_is_loaded(buf) and vim.uv.fs_stat(file) then
    vim.fn.bufload(buf)
    vim.bo[buf].buflisted = true
  end
  return api.nvim_buf_is_loaded(buf) and M.of(buf) or nil
end

---Returns the conversation that was used last.
---@return docsync.Attachment?
function M.last()
  return last and M.named(last) or nil
end

---Returns the conversation that waits for an approval, else one at work, else the last that was used.
---@return docsync.Attachment?
function M.elsewhere()
  local best, most = nil, 1
  for _, document in ipairs(attachment.all()) do
    if urgency(document) > most then
      best, most = document, urgency(document)
    end
  end
  return best or M.last()
end

---Goes to a window that shows a conversation, and opens one if this tab page has none.
---@param document docsync.Attachment
function M.visit(document)
  local win = api.nvim_get_current_buf() == document.buf and api.nvim_get_current_win() or vim.fn.bufwinid(document.buf)
  if win ~= -1 then
    return api.nvim_set_current_win(win)
  end
  local has_room_beside = api.nvim_win_get_width(0) >= 160
  vim.cmd.sbuffer({ count = document.buf, mods = { vertical = has_room_beside, silent = true } })
end

return M
