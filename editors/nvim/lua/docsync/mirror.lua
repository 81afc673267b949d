-- The editor's half of the protocol, for one buffer: it reports changes, and applies a patch only to the text that
-- the patch was computed on.
local changes = require("docsync.changes")
local edit = require("docsync.edit")
local file = require("docsync.file")
local follow = require("docsync.follow")
local moment = require("docsync.moment")
local reload = require("docsync.reload")
local show = require("docsync.show")

local M = {}

---@class docsync.Patch
---@field patch string
---@field base integer
---@field edits docsync.Edit[]
---@field turn? string

---@class docsync.Mirror
---@field buf integer
---@field id string names this attachment to every daemon that it meets
---@field stopped? boolean
---@field private on_open docsync.Callback
---@field private on_unload fun()
---@field private on_change fun(typed: boolean)
---@field private connection? docsync.Connection
---@field private path string as the daemon spells it
---@field private file docsync.File
---@field seq integer the number of the last report
---@field private changes? docsync.Changes nil while the daemon needs the whole buffer
---@field private format? string the line end and encoding that the daemon knows of
---@field private last? string the last patch since the buffer was loaded
---@field private turn? string the turn whose patch was the last change of all
---@field private insisted? string the file's bytes when Neovim last had to be made to load them
---@field private listening? boolean
---@field private loading? boolean
---@field private scheduled? boolean
---@field private failed_saves integer in a row
local Mirror = {}
Mirror.__index = Mirror

local made = 0

---@param buf integer
---@param on_open docsync.Callback gets the answer to each editor/open
---@param on_unload fun()
---@param on_change fun(typed: boolean) is told of each change that is reported, and must not change the buffer
---@return docsync.Mirror
function M.new(buf, on_open, on_unload, on_change)
  made = made + 1
  local id = ("nvim-%d-%d"):format(vim.uv.os_getpid(), made)
  local self = { buf = buf, id = id, seq = 0, failed_saves = 0, on_open = on_open, on_unload = on_unload, on_change = on_change }
  setmetatable(self, Mirror):listen()
  return self
end

---@package
function Mirror:listen()
  self.file = file.note(self.buf)
  self.listening = vim.api.nvim_buf_attach(self.buf, false, {
    on_lines = function(_, _, _, first, last, new_last)
      self.turn = nil
      if self.changes then
        self.changes:mark(first, last, new_last)
        self:report_soon()
      end
      return self.stopped
    end,
    on_reload = function()
      self:load()
    end,
    -- This is :edit as well as :bdelete. Which one shows when the command is over.
    on_detach = function()
      self:send_changes() -- the last chance to report an undo that came just before
      self.listening = false
      self:load()
    end,
  })
end

---Reports nothing until a load is over. on_lines fires for it, but as a change it would count as typed.
function Mirror:load()
  self.changes, self.last, self.turn, self.loading = nil, nil, nil, true
  self:report_soon()
end

---@private
function Mirror:report_soon()
  if not self.scheduled then
    self.scheduled = true
    vim.schedule(function()
      self.scheduled = false
      self:report()
    end)
  end
end

---@private
---@param method string
---@param params? table
function Mirror:notify(method, params)
  if self.connection then
    self.connection:notify(method, vim.tbl_extend("error", params or {}, { path = self.path }))
  end
end

---@private
---@param patch? string the patch that made the pending changes
function Mirror:send_changes(patch)
  if self.changes and vim.api.nvim_buf_is_loaded(self.buf) then
    local list = self.changes:take()
    if #list > 0 or patch then
      self.seq = self.seq + 1
      self:notify("editor/change", { seq = self.seq, changes = list, patch = patch })
      self.on_change(patch == nil)
    end
  end
end

---Brings the daemon up to date.
function Mirror:report()
  if self.stopped then
    return
  elseif self.loading and not moment.quiet() then -- one of the load's autocommands is waiting for something
    return moment.when(moment.quiet, function()
      self:report()
    end)
  elseif not vim.api.nvim_buf_is_loaded(self.buf) then
    return self.on_unload()
  elseif not self.listening then
    self:listen()
  end
  if self.loading then
    self.file, self.loading = file.note(self.buf), false
  elseif self.file:saved_unseen() then
    self:note_save()
  end
  if not self.connection then
    return
  end
  local options = vim.bo[self.buf]
  local eol = ({ unix = "\n", dos = "\r\n", mac = "\r" })[options.fileformat]
  local encoding = options.fileencoding ~= "" and options.fileencoding or "utf-8"
  if self.changes and self.format == eol .. encoding then
    return self:send_changes()
  end
  self.changes = changes.start(self.buf)
  self.seq, self.format = self.seq + 1, eol .. encoding
  self.connection:call("editor/open", {
    path = self.path,
    lines = changes.lines(self.buf),
    saved = self.file.lines,
    eol = eol,
    encoding = encoding,
    pid = vim.uv.os_getpid(),
    editor = self.id,
    seq = self.seq,
    last = self.last,
  }, self.on_open)
end

---Calls act once the condition holds, unless the buffer has gone by then.
---@private
---@param condition fun(buf: integer): boolean
---@param act fun()
function Mirror:when(condition, act)
  moment.when(function()
    return self.stopped or not vim.api.nvim_buf_is_loaded(self.buf) or condition(self.buf)
  end, function()
    self:report()
    if not self.stopped then
      act()
    end
  end)
end

---Reloads the buffer if it is unmodified and its file has changed.
---@param done fun()
function Mirror:refresh(done)
  local function behind()
    return not vim.bo[self.buf].modified and self.file:touched()
  end
  self:when(function(buf)
    return not behind() or moment.reloadable(buf)
  end, function()
    if behind() then
      reload(self.buf)
      self.file = file.note(self.buf)
      -- Only once for one text, since an autocommand may change the buffer at every load.
      if self.file.foreign and self.file.foreign ~= self.insisted then
        self.insisted = self.file.foreign
        reload(self.buf, true)
      end
      self:report()
    end
    done()
  end)
end

---Is refresh for a file that the daemon knows to have changed, which its time and size may not show.
---@param done fun()
function Mirror:reload(done)
  self:report()
  if not self.stopped and not vim.bo[self.buf].modified then
    local now = file.note(self.buf)
    self.file = now.foreign and now or self.file -- else Neovim has yet to see the file's new time
  end
  self:refresh(done)
end

---Starts reporting on a connection, or starts again.
---@param connection docsync.Connection
---@param path string
function Mirror:open(connection, path)
  self:refresh(function()
    if not connection:closed() then
      self.connection, self.path, self.changes = connection, path, nil
      self:report()
    end
  end)
end

function Mirror:disconnect()
  self.connection, self.changes = nil, nil
end

---Sends what is pending while the buffer can still be read, and reports no more.
function Mirror:stop()
  self:send_changes()
  self.stopped, self.changes = true, nil
end

---@private
function Mirror:note_save()
  self:send_changes()
  self.file, self.failed_saves = file.note(self.buf), 0
  if self.file:touched() then -- by a formatter, say: the daemon must not take that for this buffer's work
    self.changes = nil
  else
    self:notify("editor/saved")
  end
end

function Mirror:saved()
  self:note_save()
  self:report()
end

---@param buf integer
---@return boolean
local function takes_patch(buf)
  return vim.bo[buf].modifiable and not vim.bo[buf].readonly and moment.editable(buf)
end

---@param patch docsync.Patch
function Mirror:patch(patch)
  self:report()
  if self.stopped or not self.connection then
    return
  elseif patch.base ~= self.seq or not self.changes then
    return self:notify("editor/refused", { patch = patch.patch, reason = "stale" })
  end
  local function ready()
    self:notify("editor/ready")
  end
  if not takes_patch(self.buf) then
    self:notify("editor/refused", { patch = patch.patch, reason = "busy" })
    return self:when(takes_patch, ready)
  end
  local scroll = follow.prepare(self.buf, patch.edits)
  local ok, err = pcall(edit.apply, self.buf, patch.edits, patch.turn ~= nil and patch.turn == self.turn)
  if ok then
    self.last, self.turn = patch.patch, patch.turn
    self:send_changes(patch.patch)
    return scroll()
  end
  self:report()
  self:notify("editor/refused", { patch = patch.patch, reason = "busy" })
  show.problem({ message = "a patch could not be applied: " .. tostring(err), hint = "It will be tried again." })
  vim.defer_fn(ready, 1000)
end

---@param force boolean
---@param reply docsync.Reply
function Mirror:save(force, reply)
  self:when(moment.quiet, function()
    local err = self.file:save(force)
    self.failed_saves = self.failed_saves + 1
    if not err then
      self:saved()
    elseif self.failed_saves == 2 then -- after the first, the daemon may yet merge another program's change
      show.problem(err)
    end
    reply(err)
  end)
end

return M
