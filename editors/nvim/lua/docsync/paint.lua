-- Draws whose each line is, and the hint on the prompt line. Both are extmarks, so they move along with edits.
local keys = require("docsync.keys")
local work = require("docsync.work")

local api = vim.api
local M = {}

local SPANS, HINT = api.nvim_create_namespace("docsync.spans"), api.nvim_create_namespace("docsync.hint")
local GROUPS = { person = { "DocsyncPersonLine", "DocsyncPerson" }, agent = { "DocsyncAgent" }, marker = { "DocsyncMarker" } }
local ABOVE_TREESITTER = 110

local function define_groups()
  api.nvim_set_hl(0, "DocsyncPerson", { default = true, link = "Directory" })
  api.nvim_set_hl(0, "DocsyncPersonLine", { default = true, link = "CursorLine" }) -- code in an answer may have that colour too
  api.nvim_set_hl(0, "DocsyncAgent", { default = true }) -- an answer keeps Markdown's own colours
  -- This grey is dim but legible on a light background and on a dark one.
  api.nvim_set_hl(0, "DocsyncMarker", { default = true, fg = "#7c828a", ctermfg = 244, nocombine = true })
  api.nvim_set_hl(0, "DocsyncHint", { default = true, fg = "#7c828a", ctermfg = 244, italic = true })
  api.nvim_set_hl(0, "DocsyncChoice", { default = true, link = "Directory" })
end
define_groups()
api.nvim_create_autocmd("ColorScheme", { group = api.nvim_create_augroup("docsync.paint", {}), callback = define_groups })

---@param buf integer
---@param row integer from 0
---@return boolean
local function is_blank(buf, row)
  local line = api.nvim_buf_get_lines(buf, row, row + 1, false)[1]
  return line ~= nil and not line:find("%S")
end

---The hint also says what goes on, since a new user's status line does not.
---@param document docsync.Attachment
---@param layout docsync.Layout
---@return string?
local function hint(document, layout)
  local status = document.status
  if status.agent then
    return (document:summary() .. work.queued(status)):gsub("%c", " ") .. "…"
  elseif layout.draft_empty then
    return "Type a prompt, and send it with " .. keys.describe(document.buf, "run", "i")
  end
end

---@param document docsync.Attachment
---@param layout docsync.Layout
function M.draw(document, layout)
  local buf = document.buf
  M.clear(buf)
  for _, span in ipairs(layout.spans) do
    for _, group in ipairs(GROUPS[span.kind] or {}) do
      local mark = { end_row = span["end"], hl_group = group, hl_eol = true, priority = ABOVE_TREESITTER, strict = false }
      api.nvim_buf_set_extmark(buf, SPANS, span.start, 0, mark)
    end
  end
  local text = hint(document, layout)
  if text and layout.prompt_line < layout.draft["end"] and is_blank(buf, layout.prompt_line) then
    api.nvim_buf_set_extmark(buf, HINT, layout.prompt_line, 0, { virt_text = { { text, "DocsyncHint" } }, virt_text_pos = "eol" })
  end
end

---Takes the hint away at the first key on its line.
---@param buf integer
function M.drop_stale_hint(buf)
  if api.nvim_buf_is_loaded(buf) then
    local mark = api.nvim_buf_get_extmarks(buf, HINT, 0, -1, {})[1]
    if mark and not is_blank(buf, mark[2]) then
      api.nvim_buf_del_extmark(buf, HINT, mark[1])
    end
  end
end

---@param buf integer
function M.clear(buf)
  if api.nvim_buf_is_loaded(buf) then
    api.nvim_buf_clear_namespace(buf, SPANS, 0, -1)
    api.nvim_buf_clear_namespace(buf, HINT, 0, -1)
  end
end

return M
