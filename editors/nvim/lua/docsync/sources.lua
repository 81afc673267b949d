-- Has open source files show what an agent or an undo wrote. One with unsaved changes is never touched.
local attachment = require("docsync.attachment")
local file = require("docsync.file")
local moment = require("docsync.moment")
local reload = require("docsync.reload")

local api = vim.api
local M = {}

---@param buf integer
---@return boolean
local function is_unmodified_source(buf)
  return api.nvim_buf_is_loaded(buf) and not vim.bo[buf].modified and not attachment.of(buf)
end

---@param buf integer
---@return boolean
local function is_behind(buf)
  if not is_unmodified_source(buf) then
    return false
  end
  local stamp = file.stamp(api.nvim_buf_get_name(buf))
  return stamp ~= nil and stamp ~= vim.b[buf].docsync_stamp
end

---Calls act once the buffer's lines can move, unless it is no longer due by then.
---@param buf integer
---@param is_due fun(buf: integer): boolean
---@param act fun()
local function when_editable(buf, is_due, act)
  moment.when(function()
    return not is_due(buf) or moment.editable(buf)
  end, function()
    if is_due(buf) then
      act()
    end
  end)
end

---@param buf integer
local function refresh(buf)
  when_editable(buf, is_behind, function()
    vim.b[buf].docsync_stamp = file.stamp(api.nvim_buf_get_name(buf))
    reload(buf)
  end)
end

---@param root string the work tree
function M.refresh(root)
  for _, buf in ipairs(api.nvim_list_bufs()) do
    local path = api.nvim_buf_is_loaded(buf) and vim.bo[buf].buftype == "" and vim.uv.fs_realpath(api.nvim_buf_get_name(buf))
    if path and vim.startswith(vim.fs.normalize(path), vim.fs.normalize(root) .. "/") then
      refresh(buf)
    end
  end
end

---Empties the buffers of those changed files that are gone. Neovim would keep their text, and a save would bring them back.
---@param changes docsync.FileChange[]
function M.empty_removed(changes)
  local changed = {}
  for _, change in ipairs(changes) do
    changed[change.file] = true
  end
  for _, info in ipairs(vim.fn.getbufinfo({ bufloaded = 1 })) do
    local buf = info.bufnr
    local function is_left_over()
      return is_unmodified_source(buf) and changed[info.name] and not vim.uv.fs_stat(info.name)
    end
    when_editable(buf, is_left_over, function()
      reload(buf, true)
    end)
  end
end

---Returns those of the changed files that have unsaved changes here, and so still show their old text.
---@param changes docsync.FileChange[]
---@return string[] paths
function M.unsaved(changes)
  local modified, paths = {}, {}
  for _, info in ipairs(vim.fn.getbufinfo({ bufmodified = 1 })) do
    modified[vim.uv.fs_realpath(info.name) or info.name] = true
  end
  for _, change in ipairs(changes) do
    if modified[change.file] then
      table.insert(paths, change.path)
    end
  end
  return paths
end

return M
