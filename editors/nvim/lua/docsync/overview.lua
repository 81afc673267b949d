-- The split of :Docsync status, which follows its document for as long as it is open.
local attachment = require("docsync.attachment")
local show = require("docsync.show")
local work = require("docsync.work")

local api = vim.api
local M = {}

---@param buf integer
---@return string[]
local function describe(buf)
  local document = attachment.of(buf)
  local paragraphs = { document and document:summary() .. work.queued(document.status) or "not attached" }
  if document and document.status.waiting then
    paragraphs = { "waiting: " .. show.describe(document.status.waiting, document.name) }
  elseif document and document.status.failure then
    table.insert(paragraphs, show.describe(document.status.failure, document.name))
  end
  vim.list_extend(paragraphs, work.paragraphs(document and document.status.work))
  if #show.last > 0 then
    table.insert(paragraphs, "The last notice:\n" .. table.concat(show.last, "\n"))
  end
  if show.cut then
    table.insert(paragraphs, "The last message:\n" .. show.cut)
  end
  return show.lines(table.concat(paragraphs, "\n\n"))
end

---@param buf integer the document's
function M.open(buf)
  local page = show.split(describe(buf), "")
  -- The event can come while no text may be changed, as when a buffer is being unloaded.
  local refresh = vim.schedule_wrap(function()
    if api.nvim_buf_is_loaded(page) then
      show.fill(page, describe(buf))
    end
  end)
  local follower = api.nvim_create_autocmd("User", {
    pattern = "DocsyncStatus",
    callback = function(event)
      if event.data.buf == buf then
        refresh()
      end
    end,
  })
  api.nvim_create_autocmd("BufWipeout", {
    buffer = page,
    callback = function()
      pcall(api.nvim_del_autocmd, follower) -- the person's `:autocmd! User` may have deleted it
    end,
  })
end

return M
