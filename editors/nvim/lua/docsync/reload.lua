-- Reloads an unmodified buffer without ever asking the person a question.
local edit = require("docsync.edit")

local api = vim.api

local TRIES, PAUSE_MS = 20, 5

---@param buf integer
---@return boolean
local function empty(buf)
  return api.nvim_buf_line_count(buf) == 1 and api.nvim_buf_get_lines(buf, 0, 1, true)[1] == ""
end

---@param buf integer
local function checktime(buf)
  local autoread = api.nvim_get_option_value("autoread", { buf = buf })
  vim.bo[buf].autoread = true
  vim.cmd("silent! checktime " .. buf)
  api.nvim_buf_call(buf, function()
    vim.cmd(autoread == nil and "set autoread<" or autoread and "" or "setlocal noautoread")
  end)
end

---@param buf integer
local function edit_again(buf)
  local shortmess = vim.o.shortmess
  vim.opt.shortmess:append("A") -- no question about a swap file
  api.nvim_buf_call(buf, function()
    vim.cmd("silent! edit")
  end)
  vim.o.shortmess = shortmess
end

---@param buf integer
---@param insist? boolean also if Neovim thinks that the file has not changed
return function(buf, insist)
  local readonly = vim.bo[buf].readonly
  edit.keeping_cursors(buf, function()
    if insist or empty(buf) then -- :checktime asks before it loads a file that was missing
      edit_again(buf)
    else
      checktime(buf)
    end
    -- Git removes a file before it writes it. A load in that instant leaves the buffer empty or read-only, and no key
    -- must land in that.
    for _ = 1, TRIES do
      if not empty(buf) and (readonly or not vim.bo[buf].readonly) then
        return
      elseif vim.fn.getfsize(api.nvim_buf_get_name(buf)) > 0 then
        edit_again(buf)
      end
      vim.uv.sleep(PAUSE_MS)
    end
  end)
end
