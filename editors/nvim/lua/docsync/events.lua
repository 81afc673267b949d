-- Connects what happens in Neovim, and in the attached documents, to the parts of the plugin that show it.
local approval = require("docsync.approval")
local attachment = require("docsync.attachment")
local keys = require("docsync.keys")
local mentions = require("docsync.mentions")
local sources = require("docsync.sources")
local target = require("docsync.target")

local api = vim.api
local M = {}

local group = api.nvim_create_augroup("docsync.events", {})

---@type table<docsync.Attachment, boolean>
local was_at_work = setmetatable({}, { __mode = "k" })

---@param buf integer
local function on_status(buf)
  approval.refresh()
  local document = attachment.of(buf)
  if not document or not api.nvim_buf_is_loaded(buf) then
    return
  end
  document.layout:outdate(false) -- the hint has the state in it
  keys.offer_turns(buf)
  if document.endpoint and (document.status.agent or was_at_work[document]) then
    sources.refresh(document.endpoint.root)
  end
  was_at_work[document] = document.status.agent ~= nil
  target.touch(api.nvim_get_current_buf())
end

api.nvim_create_autocmd("User", {
  group = group,
  pattern = "DocsyncStatus",
  -- The event can come while no window may change, as when a buffer is being unloaded.
  callback = vim.schedule_wrap(function(event)
    on_status(event.data.buf)
  end),
})

api.nvim_create_autocmd("BufEnter", {
  group = group,
  callback = function(event)
    target.touch(event.buf)
  end,
})

api.nvim_create_autocmd({ "TextChangedI", "TextChangedP" }, {
  group = group,
  callback = function(event)
    local document = attachment.of(event.buf)
    if document then
      mentions.complete(document)
    end
  end,
})

api.nvim_create_autocmd({ "TabEnter", "CmdwinLeave" }, { group = group, callback = vim.schedule_wrap(approval.refresh) })

---Looks at a Markdown buffer that has been loaded, saved or renamed.
---@param buf integer
function M.consider(buf)
  if target.is_markdown(buf) then
    keys.offer_run(buf)
    attachment.consider(buf)
  end
end

return M
