-- Saves a buffer without ever asking the person a question, which would take their next key for its answer.
local changes = require("docsync.changes")
local moment = require("docsync.moment")

local M = {}

---The file as it was when the buffer was last loaded or saved.
---@class docsync.File
---@field private buf integer
---@field private path string
---@field private stamp string?
---@field private bytes string?
---@field foreign string? the bytes, in place of those two, if they were another program's even then
---@field lines string[]? the buffer's, unless it was modified even then
---@field private saves integer
local File = {}
File.__index = File

---Returns what changes when a file is written, or nil if there is none.
---@param path string
---@return string?
function M.stamp(path)
  local stat = vim.uv.fs_stat(path)
  return stat and table.concat({ stat.mtime.sec, stat.mtime.nsec, stat.size, stat.mode }, " ")
end

---@param path string
---@return string?
local function read(path)
  local file = io.open(path, "rb")
  if not file then
    return nil
  end
  local bytes = file:read("*a")
  file:close()
  return bytes
end

---Reports whether a file's bytes spell these lines, whatever their line ends.
---@param bytes string
---@param lines string[]
---@return boolean
local function spells(bytes, lines)
  local utf16 = ({ ["\255\254"] = "utf-16le", ["\254\255"] = "utf-16be" })[bytes:sub(1, 2)]
  local text = utf16 and vim.iconv(bytes:sub(3), utf16, "utf-8") or bytes:gsub("^\239\187\191", "")
  local function plain(whole)
    return (whole:gsub("\r", ""):gsub("\n$", ""))
  end
  local own = table.concat(lines, "\n")
  return text == own or plain(text) == plain(own)
end

---Asks Neovim whether the file of a modified buffer has changed since it last looked.
---@param buf integer
---@return boolean
local function changed_under(buf)
  local changed = false
  if moment.quiet() then -- else the autocommand would not run, and Neovim would ask the person
    local listener = vim.api.nvim_create_autocmd("FileChangedShell", {
      buffer = buf,
      callback = function()
        changed = changed or vim.v.fcs_reason == "conflict"
      end,
    })
    vim.cmd("silent! checktime " .. buf)
    vim.api.nvim_del_autocmd(listener)
  end
  return changed
end

---Looks at the file after a load or a save. Another program may have written it already.
---@param buf integer
---@return docsync.File
function M.note(buf)
  local path = vim.api.nvim_buf_get_name(buf)
  local file = { buf = buf, path = path, stamp = M.stamp(path), bytes = read(path), saves = vim.fn.undotree(buf).save_last }
  file.lines = not vim.bo[buf].modified and changes.lines(buf) or nil
  local is_foreign = false
  if file.bytes and file.lines then
    is_foreign = not spells(file.bytes, file.lines)
  elseif file.bytes then
    is_foreign = changed_under(buf)
  end
  if is_foreign then
    file.stamp, file.bytes, file.foreign = nil, nil, file.bytes
  end
  return setmetatable(file, File)
end

---Reports whether the buffer has been saved since with no BufWritePost, as by another autocommand.
---@return boolean
function File:saved_unseen()
  return self:touched() and vim.fn.undotree(self.buf).save_last ~= self.saves
end

---Reports whether the file exists and has been written since.
---@return boolean
function File:touched()
  local now = M.stamp(self.path)
  return now ~= nil and now ~= self.stamp
end

---@param force boolean the buffer already holds what another program wrote
---@return docsync.Error?
function File:save(force)
  local foreign = self:touched()
  if foreign and not force and read(self.path) ~= self.bytes then
    return {
      code = "file_changed",
      message = "another program has changed the file, so it was not saved",
      hint = "Keep your text with :write!, or take the file's with :edit!.",
    }
  end
  -- RACE: what another program writes between the check, here or in the daemon, and this save is overwritten.
  local write = (force or foreign or self.lines) and "write!" or "write"
  local ok, err = false, "the buffer is read-only" ---@type boolean, any
  if not vim.bo[self.buf].readonly then
    vim.api.nvim_buf_call(self.buf, function()
      -- No autocommands, so no formatter trims the space that was just typed.
      ok, err = pcall(vim.api.nvim_command, "silent noautocmd lockmarks " .. write)
    end)
  end
  if not ok then
    return { message = "the document was not saved: " .. tostring(err), hint = "Save it yourself, with :write! if need be." }
  end
end

return M
