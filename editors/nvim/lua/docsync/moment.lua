-- Says when a buffer can be changed behind the person's back.
local M = {}

local POLL_MS, PAUSE_MS, BLOCK_MS = 15, 400, 10000

local blocked = false

-- A blockwise insert looks like any other, but ends by copying its text to lines that it has already counted.
local blockwise = false
vim.api.nvim_create_autocmd("ModeChanged", {
  group = vim.api.nvim_create_augroup("docsync.moment", {}),
  callback = function(event)
    local mode = event.match:match(":(.*)")
    if mode ~= "n" and mode:sub(1, 1) ~= "i" then
      blockwise = mode:find("[\19\22]") ~= nil
    end
  end,
})

---Reports whether no other code is in the middle of something, as a formatter is while it waits in BufWritePre.
---@return boolean
function M.quiet()
  return vim.fn.state("x") == "" and vim.fn.getcmdwintype() == ""
end

---Reports whether the buffer's lines can move now. A completion menu, a selection or a half-typed command remembers
---positions, and its next key would act on the wrong text.
---@param buf integer
---@return boolean
function M.editable(buf)
  if blocked or not M.quiet() then
    return false
  elseif buf ~= vim.api.nvim_get_current_buf() then
    return true
  end
  local now = vim.api.nvim_get_mode()
  if now.blocking or vim.fn.state("maS") ~= "" or vim.fn.pumvisible() == 1 then
    return false
  end
  local operating = vim.fn.state("o") ~= ""
  if now.mode == "i" then
    return not (operating and blockwise)
  end
  return now.mode == "n" and not operating
end

---Is editable for a reload, which a command that blocks may be waiting for.
---@param buf integer
---@return boolean
function M.reloadable(buf)
  return blocked and M.quiet() or M.editable(buf)
end

---Reports whether a command is in M.block.
---@return boolean
function M.is_blocked()
  return blocked
end

---Waits for a result. Meanwhile no patch moves a line, and keys wait too: they belong where the command leaves the cursor.
---@param start fun(callback: docsync.Callback)
---@return docsync.Error? err
---@return any result
function M.block(start)
  local outcome
  start(function(err, result)
    outcome = { err = err, result = result }
  end)
  local before = blocked
  blocked = true
  local _, _, why = pcall(vim.wait, BLOCK_MS, function()
    return outcome ~= nil
  end, 2)
  blocked = before
  if outcome then
    return outcome.err, outcome.result
  elseif why == -2 then
    return { code = "cancelled", message = "cancelled" }
  end
  return { message = "the daemon does not answer", hint = "See :checkhealth docsync." }
end

---Calls act as soon as the condition holds. It polls, since no one event ends every kind of wait.
---@param condition fun(): boolean
---@param act fun()
function M.when(condition, act)
  if condition() then
    return act()
  end
  vim.defer_fn(function()
    M.when(condition, act)
  end, POLL_MS)
end

---Calls act once the person is not typing, so that it may take the focus.
---@param tick integer the current buffer's changedtick at their last command
---@param act fun()
function M.after_typing(tick, act)
  local buf = vim.api.nvim_get_current_buf()
  local now = vim.api.nvim_buf_get_changedtick(buf)
  if now == tick and M.editable(buf) then
    return act()
  end
  vim.defer_fn(function()
    M.after_typing(now, act)
  end, PAUSE_MS)
end

return M
