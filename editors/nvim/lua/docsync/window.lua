-- Suits a conversation's windows to prose, and puts its state in the status line of a person who has none of their own.
local settings = require("docsync.settings")

local api = vim.api
local M = {}

-- A narrow window cuts it at the end. Without its start, a command that waits for approval would read as another.
local STATUS_LINE = "%t %m%r %=%{v:lua.require'docsync'.status()}%<  %l,%c %P"

---@param win integer
---@return boolean
local function has_ours(win)
  return api.nvim_get_option_value("statusline", { win = win, scope = "local" }) == STATUS_LINE
end

---A status line plugin may load after the conversation, and then gets its line back.
---@param win integer
local function offer_status_line(win)
  local default = api.nvim_get_option_info2("statusline", {}).default
  if vim.wo[win].statusline == default then
    vim.wo[win][0].statusline = STATUS_LINE
  elseif has_ours(win) and vim.go.statusline ~= default then
    vim.wo[win][0].statusline = ""
  end
end

---Sets options for this buffer only. 'linebreak' is set once, so that the person can turn it off again.
---@param buf integer
function M.dress(buf)
  for _, win in ipairs(settings.is_on("window") and vim.fn.win_findbuf(buf) or {}) do
    offer_status_line(win)
    if not vim.b[buf].docsync_dressed then
      vim.wo[win][0].linebreak, vim.b[buf].docsync_dressed = true, true
    end
  end
end

---@param buf integer
function M.undress(buf)
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    if has_ours(win) then
      vim.wo[win][0].statusline = ""
    end
  end
end

return M
