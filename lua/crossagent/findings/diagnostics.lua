--- Draws open findings as diagnostics.
local text = require("crossagent.ui.text")

local api = vim.api

local M = {}

local SEVERITY = { error = "ERROR", warning = "WARN", note = "INFO" }
local MARGIN = 9 -- Neovim's spacing and a sign column take this many cells.
local MIN_ROOM = 12 -- A message is not cut to fewer cells than this.

local namespace = api.nvim_create_namespace("crossagent")

--- Return the words followed by the finding's author, and by :PairApply if it has a fix.
---@param finding crossagent.Finding
---@param words string
---@return string
function M.describe(finding, words)
  local reproduced = finding.reproduced and ", reproduced" or ""
  return ("%s (%s%s%s)"):format(words, finding.author, reproduced, finding.fix and ", :PairApply" or "")
end

--- Return the user's own settings for virtual text, changed to show the short form of the message.
---@return table|false
local function virtual_text(...)
  local global = vim.diagnostic.config() or {}
  local settings = global.virtual_text
  if type(settings) == "function" then
    settings = settings(...)
  end
  -- Since 0.11 Neovim shows no message by default, and a review would be only signs.
  if not settings and (global.virtual_lines or not require("crossagent.config").get().virtual_text) then
    return false
  end
  return vim.tbl_extend("force", type(settings) == "table" and settings or {}, {
    source = false,
    format = function(diagnostic)
      return diagnostic.user_data.inline
    end,
  })
end

vim.diagnostic.config({
  underline = false, -- Reviewers name whole blocks, which would be hard to read.
  severity_sort = true, -- A line has room for one sign and one message.
  update_in_insert = true, -- Else typing in one buffer hides those of another, until it is typed in too.
  virtual_text = virtual_text,
}, namespace)

--- Return the text that stands beside a finding's line, cut to this many cells: its latest answer, if any.
---@param finding crossagent.Finding
---@param room integer
---@return string
local function inline_text(finding, room)
  local answer = finding.responses[#finding.responses]
  if answer then
    return text.fit(answer, math.max(room, MIN_ROOM))
  end
  local full = M.describe(finding, finding.summary)
  local short = (finding.reproduced and "reproduced: " or "") .. finding.summary
  return api.nvim_strwidth(full) <= room and full or text.fit(short, math.max(room, MIN_ROOM))
end

--- Return how many cells the buffer's narrowest window has for text.
---@param buf integer
---@return integer
local function text_width(buf)
  local width = vim.o.columns
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    local info = vim.fn.getwininfo(win)[1]
    width = math.min(width, info.width - info.textoff)
  end
  return math.max(width, 1)
end

--- Return how many cells are free after a line. One that wraps has room only in its last row.
---@param line string
---@param width integer
---@param tabstop integer
---@return integer
local function room_after(line, width, tabstop)
  local shown = line:gsub("\t", (" "):rep(tabstop))
  local cells = api.nvim_strwidth(shown)
  local indent = cells > width and #shown:match("^ *") or 0 -- 'breakindent' repeats it.
  return width - cells % width - indent - MARGIN
end

--- Replace a buffer's diagnostics with its findings, at the lines where they are now.
---@param anchors crossagent.Anchors
---@param buf integer
function M.draw(anchors, buf)
  local diagnostics = {}
  local width = text_width(buf)
  for _, finding in ipairs(anchors:within(buf)) do
    ---@cast finding crossagent.Finding
    local first, last = anchors:range(buf, finding.id)
    local lines = first and api.nvim_buf_get_lines(buf, first - 1, last, false) or {}
    if #lines > 0 then
      local room = room_after(lines[1], width, vim.bo[buf].tabstop)
      table.insert(diagnostics, {
        lnum = first - 1,
        col = #lines[1]:match("^%s*"),
        end_lnum = first + #lines - 2,
        end_col = #lines[#lines],
        severity = vim.diagnostic.severity[finding.state == "open" and SEVERITY[finding.severity] or "HINT"],
        message = table.concat({ M.describe(finding, finding.message), unpack(finding.responses) }, "\n"),
        source = "crossagent",
        user_data = { id = finding.id, inline = inline_text(finding, room) },
      })
    end
  end
  vim.diagnostic.set(namespace, buf, diagnostics)
end

-- Neovim would keep the diagnostics of an unloaded buffer.
api.nvim_create_autocmd("BufUnload", {
  group = "crossagent",
  callback = function(event)
    vim.diagnostic.reset(namespace, event.buf)
  end,
})

return M
