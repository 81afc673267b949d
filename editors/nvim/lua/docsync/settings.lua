local M = {}

---Reports whether vim.g.docsync_NAME is on, as each is by default. Vim script turns one off with 0.
---@param name "keys"|"folds"|"window"|"complete"
---@return boolean
function M.is_on(name)
  local value = vim.g["docsync_" .. name]
  return value ~= false and value ~= 0
end

return M
