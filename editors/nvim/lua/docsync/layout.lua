-- Keeps the daemon's description of a buffer up to date, and has it drawn.
local folds = require("docsync.folds")
local moment = require("docsync.moment")
local paint = require("docsync.paint")
local window = require("docsync.window")

local M = {}

local TYPING_PAUSE_MS, PATCH_DELAY_MS = 150, 40

---Lines count from 0, and `end` is the line after the last.
---@class docsync.Lines
---@field start integer
---@field end integer

---@class docsync.Turn: docsync.Lines
---@field title string

---@class docsync.Span: docsync.Lines
---@field kind "person"|"agent"|"marker"

---@class docsync.Layout
---@field seq integer
---@field draft docsync.Lines
---@field draft_empty boolean
---@field prompt_line integer
---@field turns docsync.Turn[]
---@field spans docsync.Span[]

---@class docsync.LayoutKeeper
---@field private document docsync.Attachment
---@field private timer uv.uv_timer_t
---@field private unsupported? boolean the daemon is from before layouts
local Keeper = {}
Keeper.__index = Keeper

---@param document docsync.Attachment
---@return docsync.LayoutKeeper
function M.keeper(document)
  return setmetatable({ document = document, timer = assert(vim.uv.new_timer()) }, Keeper)
end

---Asks for the layout, and draws it unless the buffer has changed again by then.
---@private
---@param callback docsync.Callback gets neither an error nor a layout from a daemon that has none
function Keeper:ask(callback)
  local document = self.document
  document:request("editor/layout", {}, function(err, layout)
    self.unsupported = err and err.code == "unknown_method"
    if self.unsupported then
      return callback()
    end
    if not err and layout.seq == document:seq() and not self.timer:is_closing() then
      paint.draw(document, layout)
      window.dress(document.buf)
      folds.draw(document.buf, layout.turns, document.status.agent ~= nil or document.status.state == "captured")
    end
    callback(err, layout)
  end)
end

---Has the layout asked for soon: after a pause in typing, but also in the middle of a stream.
---@param typed boolean
function Keeper:outdate(typed)
  if self.timer:is_closing() or self.unsupported then
    return
  end
  local buf = self.document.buf
  vim.schedule(function()
    paint.drop_stale_hint(buf)
  end)
  if typed or not self.timer:is_active() then
    self.timer:start(typed and TYPING_PAUSE_MS or PATCH_DELAY_MS, 0, vim.schedule_wrap(function()
      if self.document.role and not self.timer:is_closing() then
        self:ask(function() end) -- a command that meets the same error shows it
      end
    end))
  end
end

---Returns the layout of the buffer as it now is. Keys wait meanwhile, also while the daemon starts.
---@return docsync.Error? err
---@return docsync.Layout? layout nil from a daemon that has none
function Keeper:now()
  local err, layout
  repeat -- again only if the buffer was reloaded meanwhile
    local before = vim.api.nvim_buf_get_changedtick(self.document.buf)
    err, layout = moment.block(function(callback)
      self:ask(callback)
    end)
  until not layout or before == vim.api.nvim_buf_get_changedtick(self.document.buf)
  return err, layout
end

function Keeper:stop()
  self.timer:close()
  paint.clear(self.document.buf)
  folds.clear(self.document.buf)
  window.undress(self.document.buf)
end

return M
