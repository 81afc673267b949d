local M = {}

---Returns a buffer's state for the status line, or "" if it is not attached.
---@param buf? integer the current buffer by default
---@return string
function M.status(buf)
  local attachment = require("docsync.attachment").of(buf)
  if not attachment then
    return ""
  end
  local work = require("docsync.work")
  local suffix = work.queued(attachment.status) .. work.suffix(attachment.status.work)
  local state = work.shorten(attachment:summary(), 60)
  -- Some status lines evaluate what follows a percent sign, and an agent chooses part of this text.
  local text = (state .. suffix):gsub("%c", " "):gsub("%%", "％")
  return "docsync: " .. text
end

return M
