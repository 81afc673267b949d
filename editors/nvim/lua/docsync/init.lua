local M = {}

---Returns a buffer's state for the status line, or "" if it is not attached.
---@param buf? integer the current buffer by default
---@return string
function M.status(buf)
  local attachment = require("docsync.attachment").of(buf)
  if not attachment then
    return ""
  end
  -- Some status lines evaluate what follows a percent sign, and an agent chooses part of this text.
  local text = attachment:summary():gsub("%c", " "):gsub("%%", "％")
  return "docsync: " .. vim.fn.strcharpart(text, 0, 60)
end

return M
