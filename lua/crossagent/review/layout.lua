--- Turns a review's page into the lines of its window. A finding is shown in full, or on one line.
local text = require("crossagent.ui.text")

local M = {}

---@class crossagent.Layout
---@field rows crossagent.StyledRow[] There is one for each line.
---@field latest_step integer The line that says what the peer is doing.
---@field text_line integer The first line of what was said besides the findings.
---@field card_end integer The last line of the escalation's card, or 0.
---@field findings_end integer The last line of the last finding, or 0.

--- Cut a highlighted line to a width.
---@param line crossagent.Line
---@param width integer
---@return crossagent.Line
local function clipped(line, width)
  local pieces = {}
  for _, piece in ipairs(line) do
    if width > 1 then
      table.insert(pieces, { text.fit(piece[1], width), piece[2] })
    end
    width = width - vim.api.nvim_strwidth(piece[1])
  end
  return pieces
end

--- Lay out a page.
---@param page crossagent.Page
---@param size { width: integer, height: integer } The height is the most that the window can have.
---@param is_open fun(id: string): boolean Whether a finding is shown in full.
---@return crossagent.Layout
function M.of(page, size, is_open)
  local layout = { rows = {}, latest_step = 1, text_line = 1, findings_end = 0 }
  local rows = layout.rows
  if page.escalation then
    local card = require("crossagent.escalations.card").framed(page.escalation, size.width, size.height)
    for _, line in ipairs(card) do
      table.insert(rows, { line = line })
    end
  end
  layout.card_end = #rows
  local was_open = false
  for number, row in ipairs(page.rows) do
    local is_shown = not row.finding or is_open(row.finding)
    if row.brief then
      if is_shown or was_open then
        table.insert(rows, { line = {} })
      end
      was_open = is_shown
    end
    layout.text_line = number == page.text_row and #rows + 1 or layout.text_line
    if is_shown then
      local source = row.line[#row.line] and row.line[#row.line][1]
      for _, line in ipairs(text.flow(row.line, size.width)) do
        table.insert(rows, { line = line, finding = row.finding, source = source })
      end
    elseif row.brief then
      table.insert(rows, { line = clipped(row.brief, size.width), finding = row.finding })
    end
    layout.findings_end = row.finding and #rows or layout.findings_end
    layout.latest_step = number == page.latest_step and #rows or layout.latest_step
  end
  return layout
end

return M
