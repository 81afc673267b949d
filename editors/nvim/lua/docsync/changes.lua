-- Tracks which lines of a buffer the daemon has not been told about.
--
-- on_lines only marks them, and they are read afterwards: in the middle of a command the buffer may not match the
-- event, and on_bytes reports some commands wrongly.
local M = {}

-- More ranges than this become one, so that a :global stays linear.
local MAX_RANGES = 200

---@class docsync.Range
---@field first integer
---@field last integer exclusive; both count in the buffer as it now is
---@field grown integer how many more lines it has than the daemon knows of

---@class docsync.Changes
---@field private buf integer
---@field private ranges docsync.Range[] ascending, and apart
---@field private count integer the lines that the daemon knows of
---@field private final boolean whether it knows of a final newline
local Changes = {}
Changes.__index = Changes

---Reports whether the buffer would be saved with a line end after its last line.
---@param buf integer
---@return boolean
function M.final_newline(buf)
  if vim.api.nvim_buf_line_count(buf) == 1 and vim.api.nvim_buf_get_offset(buf, 1) <= 1 then
    if vim.api.nvim_buf_call(buf, vim.fn.wordcount).bytes == 0 then
      return false
    end
  end
  local options = vim.bo[buf]
  return options.endofline or options.fixendofline and not options.binary
end

---Returns the whole buffer as the protocol counts lines.
---@param buf integer
---@return string[]
function M.lines(buf)
  local lines = vim.api.nvim_buf_get_lines(buf, 0, -1, true)
  if M.final_newline(buf) then
    lines[#lines + 1] = ""
  end
  return lines
end

---Returns a tracker of what changes from now on.
---@param buf integer
---@return docsync.Changes
function M.start(buf)
  local count = vim.api.nvim_buf_line_count(buf)
  return setmetatable({ buf = buf, ranges = {}, count = count, final = M.final_newline(buf) }, Changes)
end

---Notes that the lines from first up to last now end at new_last.
---@param first integer
---@param last integer
---@param new_last integer
function Changes:mark(first, last, new_last)
  local shift, collapse = new_last - last, #self.ranges >= MAX_RANGES
  local merged, before, after = { first = first, last = last, grown = shift }, {}, {}
  for _, range in ipairs(self.ranges) do
    if range.last < first and not collapse then
      before[#before + 1] = range
    elseif range.first > last and not collapse then
      range.first, range.last = range.first + shift, range.last + shift
      after[#after + 1] = range
    else
      merged.first, merged.last = math.min(merged.first, range.first), math.max(merged.last, range.last)
      merged.grown = merged.grown + range.grown
    end
  end
  merged.last = merged.last + shift
  before[#before + 1] = merged
  self.ranges = vim.list_extend(before, after)
end

---Returns the `changes` of an editor/change, which may be none.
---@return { start: integer, ["end"]: integer, lines: string[] }[]
function Changes:take()
  local count, final = vim.api.nvim_buf_line_count(self.buf), M.final_newline(self.buf)
  local ranges, expected, sound = self.ranges, self.count, true
  for _, range in ipairs(ranges) do
    expected, sound = expected + range.grown, sound and range.last <= count
  end
  if expected ~= count or not sound then -- an emptied buffer keeps a line that no event speaks of
    ranges = { { first = 0, last = count, grown = count - self.count } }
  end
  local list = {}
  for i, range in ipairs(ranges) do
    local lines = vim.api.nvim_buf_get_lines(self.buf, range.first, range.last, true)
    list[i] = { start = range.first, ["end"] = range.last - range.grown, lines = lines }
  end
  if final ~= self.final then
    list[#list + 1] = { start = count, ["end"] = final and count or count + 1, lines = final and { "" } or {} }
  end
  self.ranges, self.count, self.final = {}, count, final
  return list
end

return M
