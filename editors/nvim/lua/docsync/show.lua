-- Tells the person things. Nothing here may cause a "Press ENTER" prompt, which would swallow a key and stall the
-- stream, nor use the error level, which discards keys that were typed ahead.
local api = vim.api
local M = {}

local NOTICE_MS = 15000

local notice ---@type integer?

---The last notice, for reading again.
---@type string[]
M.last = {}

---The last one-line message, if it had to be cut.
---@type string?
M.cut = nil

---@param text string
---@return string[]
function M.lines(text)
  return vim.split(text:gsub("\n$", ""), "\n", { plain = true })
end

---Sets the text of one of the plugin's own buffers, which the person cannot edit.
---@param buf integer
---@param lines string[]
function M.fill(buf, lines)
  vim.bo[buf].modifiable = true
  api.nvim_buf_set_lines(buf, 0, -1, true, lines)
  vim.bo[buf].modifiable = false
end

---@param lines string[]
---@return integer
function M.scratch(lines)
  local buf = api.nvim_create_buf(false, true)
  vim.bo[buf].modeline, vim.bo[buf].bufhidden, vim.bo[buf].undolevels = false, "wipe", -1
  M.fill(buf, lines)
  return buf
end

---Shows one line, cut to fit.
---@param text string
function M.say(text)
  local whole = "docsync: " .. text:gsub("%c", " ")
  local line, chars = whole, vim.v.echospace
  while chars > 0 and vim.fn.strdisplaywidth(line) >= vim.v.echospace do
    chars = chars - 1
    line = vim.fn.strcharpart(whole, 0, chars) .. "…"
  end
  M.cut = line ~= whole and whole or nil
  vim.notify(line)
end

function M.dismiss()
  if notice then
    pcall(api.nvim_win_close, notice, true)
    notice = nil
  end
end

---Returns the first row that is below the corner's windows.
---@return integer
local function free_row()
  local row = 0
  for _, win in ipairs(api.nvim_tabpage_list_wins(0)) do
    if vim.w[win].docsync_corner then
      row = math.max(row, api.nvim_win_get_config(win).row + api.nvim_win_get_height(win) + 2)
    end
  end
  return row
end

---Opens a window in the top right corner, which never takes the focus.
---@param lines string[]
---@return integer? win nil if no window can be opened now
function M.corner(lines)
  local widest = 1
  for _, line in ipairs(lines) do
    widest = math.max(widest, vim.fn.strdisplaywidth(line))
  end
  local opened, win = pcall(api.nvim_open_win, M.scratch(lines), false, {
    relative = "editor",
    anchor = "NE",
    row = free_row(),
    col = vim.o.columns,
    width = math.max(1, math.min(widest, 72, vim.o.columns - 4)),
    height = 1,
    style = "minimal",
    border = "rounded",
    focusable = false,
    noautocmd = true,
  })
  if not opened then
    return nil
  end
  vim.w[win].docsync_corner, vim.wo[win].wrap, vim.wo[win].linebreak = true, true, true
  api.nvim_win_set_height(win, math.min(api.nvim_win_text_height(win, {}).all, 12))
  return win
end

---Shows text for a while in a corner.
---@param text string
function M.notice(text)
  M.dismiss()
  M.last = M.lines("docsync: " .. text)
  local win = M.corner(M.last)
  if not win then
    return M.say(text)
  end
  notice = win
  vim.defer_fn(function()
    if notice == win then
      M.dismiss()
    end
  end, NOTICE_MS)
end

---Returns an error with its remedy, in which the plugin's commands stand for the program's.
---@param err docsync.Error
---@param path? string
---@return string
function M.describe(err, path)
  local hint = (err.hint or ""):gsub("`docsync (%a+) FILE([^`]*)`", function(name, flags)
    return require("docsync.commands").accepts(name, flags) and "`:Docsync " .. name .. flags .. "`" or nil
  end)
  hint = hint:gsub(" FILE", { [" FILE"] = path and " " .. vim.fn.shellescape(vim.fn.fnamemodify(path, ":.")) })
  hint = hint:gsub(" KEY", { [" KEY"] = err.key ~= "" and err.key and " " .. err.key })
  return err.message .. "\n" .. hint
end

---@param err docsync.Error
---@param path? string
function M.problem(err, path)
  if err.code == "cancelled" then
    return M.say("cancelled")
  end
  M.notice(M.describe(err, path))
end

---Opens text in a split, which q closes.
---@param lines string[]
---@param filetype string
---@return integer buf
function M.split(lines, filetype)
  local buf = M.scratch(lines)
  vim.cmd("stopinsert | botright sbuffer " .. buf)
  vim.bo[buf].filetype = filetype
  vim.keymap.set("n", "q", "<Cmd>close<CR>", { buffer = buf, nowait = true })
  return buf
end

return M
