-- Saves a buffer without ever asking the person a question, which would take their next key for its answer.
local changes = require("docsync.changes")

local M = {}

---The file as it was when the buffer was last loaded or saved.
---@class docsync.File
---@field private buf integer
---@field private path string
---@field private stamp string?
---@field private bytes string?
---@field private lines string[]? unless the buffer was modified even then
---@field private saves integer
local File = {}
File.__index = File

---@param path string
---@return string?
local function stamp(path)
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

---@param buf integer
---@return docsync.File
function M.note(buf)
  local path = vim.api.nvim_buf_get_name(buf)
  local file = { buf = buf, path = path, stamp = stamp(path), bytes = read(path), saves = vim.fn.undotree(buf).save_last }
  file.lines = not vim.bo[buf].modified and changes.lines(buf) or nil
  return setmetatable(file, File)
end

---Reports whether the buffer has been saved with :noautocmd since, of which only Neovim knows.
---@private
---@return boolean
function File:saved_unseen()
  return vim.fn.undotree(self.buf).save_last ~= self.saves
end

---Returns the lines that a modified buffer is an edit of, if they are known.
---@return string[]?
function File:base()
  return vim.bo[self.buf].modified and not self:saved_unseen() and self.lines or nil
end

---Reports whether the file exists and has been written since.
---@return boolean
function File:touched()
  local now = stamp(self.path)
  return now ~= nil and now ~= self.stamp
end

---@param force boolean the buffer already holds what another program wrote
---@return docsync.Error?
function File:save(force)
  local foreign = self:touched() and not self:saved_unseen()
  if foreign and not force and read(self.path) ~= self.bytes then
    return {
      code = "file_changed",
      message = "another program has changed the file, so it was not saved",
      hint = "Keep your text with :write!, or take the file's with :edit!.",
    }
  end
  -- RACE: what another program writes between the check, here or in the daemon, and this save is overwritten.
  local write = (force or foreign) and "write!" or self:touched() and "update" or "write"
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
