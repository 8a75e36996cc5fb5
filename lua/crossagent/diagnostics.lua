--- Draws open findings as diagnostics.
local text = require("crossagent.text")

local api = vim.api

local M = {}

-- vim.diagnostic.set() draws a whole namespace in one go, so a crowded buffer is spread over several.
local PER_NAMESPACE = 25
local FEW = 2 * PER_NAMESPACE
local SEVERITY = { error = "ERROR", warning = "WARN", note = "INFO" }
local MARGIN, MIN_ROOM = 9, 12 -- cells: for Neovim's spacing and a sign column, and the least worth showing
local FOLLOWS_EDITS = vim.fn.has("nvim-0.12") == 1 -- its jumps and floats find a diagnostic that has moved
local PLAIN_TEXT = "crossagent/text"

local namespaces = {} ---@type integer[]
local plain_texts = {} ---@type table<integer, integer> By a namespace of diagnostics, that of their text.
local crowded = {} ---@type table<integer, boolean> For each buffer that has been drawn in.
local behind = {} ---@type table<integer, table<integer, true>> By buffer, those with old line numbers.

--- With who said it, and whether :PairApply has something to take.
---@param finding crossagent.Finding
---@param words string
---@return string
function M.describe(finding, words)
  return ("%s (%s%s)"):format(words, finding.author, finding.fix and ", :PairApply" or "")
end

--- The user's own settings for virtual text, with the short form of the message.
---@return table|false
local function virtual_text(...)
  local global = vim.diagnostic.config() or {}
  local own = global.virtual_text
  if type(own) == "function" then
    own = own(...)
  end
  -- Since 0.11 Neovim shows no message by default, and a review would be only signs.
  if not own and (global.virtual_lines or not require("crossagent.config").get().virtual_text) then
    return false
  end
  return vim.tbl_extend("force", type(own) == "table" and own or {}, {
    source = false,
    format = function(diagnostic)
      return diagnostic.user_data.inline
    end,
  })
end

--- Neovim's own handler goes over all of a buffer's marks, for each namespace, at every key that is typed.
--- So it is not used in a crowded buffer.
vim.diagnostic.handlers[PLAIN_TEXT] = {
  show = function(of, buf, diagnostics)
    for _, each in ipairs(crowded[buf] and virtual_text(of, buf) and diagnostics or {}) do
      local group = "DiagnosticVirtualText" .. vim.diagnostic.severity[each.severity]
      local mark = { virt_text = { { "    ■ " .. each.user_data.inline, group } }, strict = false }
      api.nvim_buf_set_extmark(buf, plain_texts[of], each.lnum, 0, mark)
    end
  end,
  hide = function(of, buf)
    if plain_texts[of] and api.nvim_buf_is_valid(buf) then
      api.nvim_buf_clear_namespace(buf, plain_texts[of], 0, -1)
    end
  end,
}

---@param index integer
---@return integer
local function namespace(index)
  if not namespaces[index] then
    local created = api.nvim_create_namespace("crossagent" .. (index > 1 and index or ""))
    namespaces[index], plain_texts[created] = created, api.nvim_create_namespace("")
    vim.diagnostic.config({
      underline = false, -- reviewers name whole blocks, which would be hard to read
      virtual_text = function(of, buf)
        return not crowded[buf] and virtual_text(of, buf)
      end,
      [PLAIN_TEXT] = true,
    }, created)
  end
  return namespaces[index]
end

---@param finding crossagent.Finding
---@param room integer
---@return string
local function inline(finding, room)
  local full = M.describe(finding, finding.summary)
  return api.nvim_strwidth(full) <= room and full or text.fit(finding.summary, math.max(room, MIN_ROOM))
end

---@param buf integer
---@return integer cells Of its narrowest window.
local function text_width(buf)
  local width = vim.o.columns
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    local info = vim.fn.getwininfo(win)[1]
    width = math.min(width, info.width - info.textoff)
  end
  return math.max(width, 1)
end

---@param anchors crossagent.Anchors
---@param buf integer
---@param index integer
local function draw_namespace(anchors, buf, index)
  local findings, diagnostics, width = anchors:within(buf), {}, text_width(buf)
  for at = (index - 1) * PER_NAMESPACE + 1, math.min(#findings, index * PER_NAMESPACE) do
    local finding = findings[at] --[[@as crossagent.Finding]]
    local first, last = anchors:range(buf, finding.id)
    local lines = first and api.nvim_buf_get_lines(buf, first - 1, last, false) or {}
    if #lines > 0 then
      local cells = api.nvim_strwidth((lines[1]:gsub("\t", (" "):rep(vim.bo[buf].tabstop))))
      local room = width - cells % width - MARGIN -- after the last row of a line that wraps
      table.insert(diagnostics, {
        lnum = first - 1,
        col = #lines[1]:match("^%s*"),
        end_lnum = first + #lines - 2,
        end_col = #lines[#lines],
        severity = vim.diagnostic.severity[SEVERITY[finding.severity]],
        message = M.describe(finding, finding.message),
        source = "crossagent",
        user_data = { id = finding.id, inline = inline(finding, room) },
      })
    end
  end
  if behind[buf] then
    behind[buf][index] = nil
  end
  crowded[buf] = #findings > FEW
  vim.diagnostic.set(namespace(index), buf, diagnostics)
end

---@param anchors crossagent.Anchors
---@param buf integer
function M.draw_all(anchors, buf)
  require("crossagent.in_steps").run("diagnostics" .. buf, function()
    local count = api.nvim_buf_is_loaded(buf) and #anchors:within(buf) or 0
    for index = 1, math.max(#namespaces, math.ceil(count / PER_NAMESPACE)) do
      if not api.nvim_buf_is_loaded(buf) then
        return
      end
      draw_namespace(anchors, buf, index)
      coroutine.yield()
    end
  end)
end

--- Bring the line numbers of these findings, and of their neighbours, up to date.
---@param anchors crossagent.Anchors
---@param buf integer
---@param spots crossagent.Spot[]
local function catch_up(anchors, buf, spots)
  for _, spot in ipairs(spots) do
    local index = math.ceil(spot.order / PER_NAMESPACE)
    if behind[buf] and behind[buf][index] then
      draw_namespace(anchors, buf, index)
    end
  end
end

--- Signs and text move with an edit by themselves. So in a crowded buffer only the findings that were placed anew
--- are drawn at once, and the others when the cursor comes near or the buffer is written.
---@param anchors crossagent.Anchors
---@param buf integer
---@param moved crossagent.Spot[]
function M.after_edit(anchors, buf, moved)
  if #anchors:within(buf) <= FEW or #moved > FEW then
    return M.draw_all(anchors, buf)
  end
  local function follow_cursor()
    if api.nvim_get_current_buf() == buf and not FOLLOWS_EDITS then
      catch_up(anchors, buf, anchors:beside(buf, vim.fn.line(".")))
    end
  end
  if not behind[buf] then
    api.nvim_create_autocmd("CursorMoved", {
      buffer = buf,
      callback = function()
        vim.schedule(follow_cursor)
        return behind[buf] == nil
      end,
    })
  end
  behind[buf] = {}
  for index = 1, #namespaces do
    behind[buf][index] = true
  end
  catch_up(anchors, buf, moved)
  follow_cursor()
end

api.nvim_create_autocmd("BufUnload", { -- Neovim keeps an unloaded buffer's diagnostics
  group = "crossagent",
  callback = function(event)
    for _, each in ipairs(crowded[event.buf] ~= nil and namespaces or {}) do
      vim.diagnostic.reset(each, event.buf)
    end
    behind[event.buf], crowded[event.buf] = nil, nil
  end,
})

return M
