-- Takes a turn's changes to the code back, and brings them back.
local choice = require("docsync.choice")
local moment = require("docsync.moment")
local outcome = require("docsync.outcome")
local review = require("docsync.review")
local show = require("docsync.show")
local sources = require("docsync.sources")

local api = vim.api
local M = {}

---Asks whether to take back the changes that may be the person's own too.
---@param refusal docsync.Error
---@param tick integer the current buffer's changedtick at the command
---@param agreed fun()
function M.offer_all(refusal, tick, agreed)
  moment.after_typing(tick, function()
    choice.ask(refusal.message .. "\n\nWhat you changed in those files during the turn would go too. :Docsync redo brings it all back.", {
      { label = "Take all of it back", act = agreed },
      { label = "Leave the files as they are", act = function() end },
    })
  end)
end

---@param document docsync.Attachment
---@param method string
---@param params table
local function request(document, method, params)
  local tick = api.nvim_buf_get_changedtick(0)
  document:request(method, params, function(err, result)
    if err and err.code == "unattributed" and not params.all then
      return M.offer_all(err, tick, function()
        -- The person has agreed for this turn, and another may have ended since.
        request(document, method, vim.tbl_extend("force", params, { all = true, turn = err.turn ~= "" and err.turn or nil }))
      end)
    elseif err then
      return show.problem(err, document.name)
    end
    sources.refresh(document.endpoint.root)
    sources.empty_removed(result.changes)
    review.mark(result.turn, result.changes, method == "doc/undo")
    local unsaved = sources.unsaved(result.changes)
    local warnings = result.warnings or {}
    if #unsaved > 0 then
      local names = table.concat(unsaved, ", ")
      table.insert(warnings, { message = "these have changed on disk, under your unsaved text: " .. names .. "\n:edit! loads such a file." })
    end
    outcome.warn(document, { warnings = warnings })
    local message = result.message:gsub("`docsync redo`.*", ":Docsync redo brings it back")
    show.say((message:gsub("; %-%-turn .*", ""))) -- only the program has that flag
  end)
end

---@param document docsync.Attachment
---@param params { all?: boolean, turn?: string }
---@param words string[] the files, if not all
function M.undo(document, params, words)
  local paths = vim.tbl_map(function(word)
    return vim.fn.fnamemodify(word == "%" and api.nvim_buf_get_name(0) or word, ":p")
  end, words)
  request(document, "doc/undo", { all = params.all, turn = params.turn, paths = paths[1] and paths or nil })
end

---@param document docsync.Attachment
---@param params { turn?: string }
function M.redo(document, params)
  request(document, "doc/redo", params)
end

return M
