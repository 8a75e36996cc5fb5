--- Holds the open escalations, draws their cards and their list, and sends the user's decision.
local card = require("crossagent.escalations.card")
local host = require("crossagent.host")
local keys = require("crossagent.ui.keys")
local notice = require("crossagent.ui.notice")

local api = vim.api

local M = {}

---@class crossagent.Escalation: crossagent.Anchored
---@field key string
---@field worktree string
---@field topic string
---@field elsewhere? string Its branch and folder, if no window shows its worktree.
---@field cwd? string A folder of its repository, if its own worktree is gone.
---@field mine? boolean Whether the human is its driver.
---@field question string
---@field driver string
---@field driver_cost string
---@field peer string
---@field peer_cost string
---@field ref? string
---@field covers string[] The files that an accept lets be committed.
---@field effect string The sentence that says so.
---@field decision? "accept"|"reject"|"answer"
---@field note? string
---@field decided_via? string

local MIN_WIDTH = 24
local MAX_WIDTH = 100
local LINES_AROUND_LIST = 7

local namespace = api.nvim_create_namespace("crossagent.cards")
local open = {} ---@type crossagent.Escalation[]
local elsewhere = {} ---@type crossagent.Escalation[] Those of the other worktrees, which only the list shows.
local heights = setmetatable({}, { __mode = "k" }) ---@type table<crossagent.Escalation, integer>
local was_drawn = {} ---@type table<string, boolean> By key. Only a new card scrolls its window.
local anchors ---@type crossagent.Anchors
local list ---@type crossagent.Popup?

--- Name in the banner each escalation whose card is not visible.
local function draw_banner()
  local is_visible = {}
  for _, win in ipairs(api.nvim_tabpage_list_wins(0)) do
    local buf = api.nvim_win_get_buf(win)
    for _, escalation in ipairs(anchors:within(buf)) do
      local _, last = anchors:range(buf, escalation.id)
      local row = last and last <= api.nvim_buf_line_count(buf) and vim.fn.screenpos(win, last, 1).row or 0
      local bottom = api.nvim_win_get_position(win)[1] + api.nvim_win_get_height(win)
      local is_folded = row > 0
        and api.nvim_win_call(win, function()
          return vim.fn.foldclosed(last) > 0
        end)
      is_visible[escalation.key] = is_visible[escalation.key]
        or (row > 0 and row + (heights[escalation] or 0) <= bottom and not is_folded)
    end
  end
  local on_page = (require("crossagent.review").visible_page() or {}).escalation or {}
  require("crossagent.escalations.banner").show(vim.tbl_filter(function(escalation)
    local is_on_page = on_page.id == escalation.id and on_page.worktree == escalation.worktree
    return not is_visible[escalation.key] and not is_on_page and not (list and list:is_open())
  end, open))
end

--- Return how many lines 'scrolloff' keeps above the cursor in a window.
---@param win integer
---@return integer
local function margin_of(win)
  return math.min(vim.wo[win].scrolloff, math.floor((vim.fn.winheight(win) - 1) / 2))
end

--- Scroll a window so that a card which begins in view ends in view, as far as the cursor can stay.
---@param line integer The line that the card is under.
---@param height integer
local function scroll_to_end_of_card(line, height)
  local row = vim.fn.screenpos(0, line, 1).row
  local hidden = row + height - (vim.fn.win_screenpos(0)[1] - 1 + api.nvim_win_get_height(0))
  if row > 0 and hidden > 0 then
    local top = vim.fn.line("w0")
    local highest = math.min(line, vim.fn.line(".") - margin_of(0))
    vim.fn.winrestview({ topline = math.max(top, math.min(top + hidden, highest)) })
  end
end

--- Draw each escalation of a buffer as a card under its lines.
---@param buf integer
local function draw_cards(buf)
  local width = MAX_WIDTH -- Virtual lines are the same in every window, so the narrowest decides.
  local height = vim.o.lines
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    local info = vim.fn.getwininfo(win)[1]
    height = math.min(height, info.height - 1 - margin_of(win))
    width = math.max(MIN_WIDTH, math.min(width, info.width - info.textoff))
  end
  local before = #api.nvim_buf_get_extmarks(buf, namespace, 0, -1, {})
  api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  for _, escalation in ipairs(anchors:within(buf)) do
    local _, last = anchors:range(buf, escalation.id)
    if last then
      local lines = card.framed(escalation, width, height)
      heights[escalation] = #lines
      api.nvim_buf_set_extmark(buf, namespace, last - 1, 0, { virt_lines = lines, strict = false })
      for _, win in ipairs(was_drawn[escalation.key] and {} or vim.fn.win_findbuf(buf)) do
        was_drawn[escalation.key] = true
        api.nvim_win_call(win, function()
          scroll_to_end_of_card(math.min(last, vim.fn.line("$")), #lines)
        end)
      end
    end
  end
  if before > 0 then
    -- Neovim does not see that virtual lines have changed if the line below them is out of view.
    for _, win in ipairs(vim.fn.win_findbuf(buf)) do
      vim.wo[win][0].wrap = vim.wo[win].wrap -- Setting the option redraws the window.
    end
  end
end

anchors = require("crossagent.ui.anchors").new("escalations", function(buf)
  draw_cards(buf)
  draw_banner()
end)

--- Redraw the cards and the banner soon.
local function redraw()
  require("crossagent.ui.coalesce").run("escalations", function()
    vim.cmd.redraw() -- A sign column that opens narrows the text, and no event reports that.
    vim.tbl_map(draw_cards, anchors:buffers())
    draw_banner()
  end)
end

--- Redraw after the review window may have started or stopped showing an escalation.
function M.review_changed()
  if #open > 0 then
    redraw()
  end
end

--- Return what the list shows: the escalations of the visible worktrees, and then those of the others.
---@return crossagent.Escalation[]
local function listed()
  return vim.list_extend(vim.list_slice(open), elsewhere)
end

--- Put the list's cursor on an escalation, and return whether the list has it.
---@param wanted { id: string, worktree: string }
---@return boolean
local function put_cursor_on(wanted)
  return list:select(function(escalation)
    return escalation.id == wanted.id and escalation.worktree == wanted.worktree
  end)
end

--- Draw the list again, if it is open.
---@param selected? crossagent.Escalation The one that the cursor is on.
local function redraw_list(selected)
  if not list then
    return
  elseif #listed() == 0 then
    return list:close()
  end
  list:draw()
  if selected and (list:item() or {}).key ~= selected.key then
    put_cursor_on(selected)
  end
end

--- Replace the open escalations, and follow the window layout while there are any.
---@param escalations { visible: crossagent.Escalation[], elsewhere: crossagent.Escalation[] }
function M.update(escalations)
  open = escalations.visible
  elsewhere = escalations.elsewhere
  anchors:set(open)
  local group = api.nvim_create_augroup("crossagent.escalations", {})
  if #open > 0 then
    local layout_events =
      { "WinResized", "VimResized", "BufWinEnter", "TabEnter", "WinClosed", "DiagnosticChanged" }
    api.nvim_create_autocmd(layout_events, { group = group, callback = redraw })
    api.nvim_create_autocmd(
      "OptionSet",
      { group = group, pattern = { "*number", "*column", "scrolloff" }, callback = redraw }
    )
    api.nvim_create_autocmd(
      { "WinScrolled", "CursorHold" },
      { group = group, callback = vim.schedule_wrap(draw_banner) }
    )
  end
  redraw_list(list and list:item())
  redraw()
end

--- Close the list, and go to an escalation's code.
---@param escalation crossagent.Escalation
---@param popup crossagent.Popup
local function jump(escalation, popup)
  if not (escalation.file or escalation.buffer) then
    return notice.show("this escalation is not about a line of code here")
  end
  popup:close()
  if require("crossagent.ui.jump").to(escalation.buffer or escalation.file, escalation.end_line) then
    local _, last = anchors:range(api.nvim_get_current_buf(), escalation.id)
    vim.fn.cursor(last or 0, 1)
    vim.cmd("normal! zv")
    vim.fn.winrestview({ topline = math.max(1, vim.fn.line(".") - margin_of(0)), topfill = 0 }) -- zt may centre it.
  end
end

--- Return the list's lines, and the escalation that each line belongs to.
---@param width integer
---@return crossagent.Line[], crossagent.Escalation[]
local function render(width)
  local lines = {}
  local items = {}
  local escalations = listed()
  for index, escalation in ipairs(escalations) do
    table.insert(
      lines,
      { { escalation.id .. "  ", "CrossagentBorder" }, { escalation.ref or "", "CrossagentMuted" } }
    )
    if escalation.elsewhere then
      local place = require("crossagent.ui.text").fit(escalation.elsewhere, width)
      table.insert(lines, { { place, "CrossagentPlace" } })
    end
    vim.list_extend(lines, (card.body(escalation, width, vim.o.lines - LINES_AROUND_LIST)))
    if index < #escalations then
      table.insert(lines, { { ("─"):rep(width), "CrossagentMuted" } })
    end
    for row = #items + 1, #lines do
      items[row] = escalation
    end
  end
  return lines, items
end

--- Open the list of :PairEscalations.
---@param wanted? { id: string, worktree: string } The escalation to put the cursor on.
function M.list(wanted)
  if #listed() == 0 then
    return notice.show("nothing waits for your decision")
  end
  list = require("crossagent.ui.popup").open({
    title = "Escalations",
    render = render,
    keys = {
      { "<CR>", "go to code", jump },
      { "a", "accept", keys.begin("PairAccept") },
      { "r", "reject", keys.begin("PairReject") },
      { "A", "answer", keys.begin("PairAnswer") },
      { "p", "ask the peer", keys.begin("PairReply") },
    },
  })
  if wanted and not put_cursor_on(wanted) then
    list:close()
    return notice.show(wanted.id .. " no longer waits for your decision")
  end
  draw_banner()
end

--- Return the escalations at the cursor, in the list, the review window or the code.
---@return crossagent.Escalation[]
function M.at_cursor()
  local line = vim.fn.line(".")
  if list and list:is_open() then
    return { list:item() }
  elseif vim.bo.filetype == "crossagent" then
    return { (require("crossagent.review").visible_page() or {}).escalation }
  end
  return anchors:on_lines(api.nvim_get_current_buf(), line, line)
end

--- Decide the escalation at the cursor, or the only one, or one that the user picks.
--- Only one that this Neovim has shown can be decided.
---@param decision "accept"|"reject"|"answer"
---@param note string
function M.decide(decision, note)
  local function send(escalation)
    if escalation then
      host.call("decide", {
        cwd = escalation.cwd or escalation.worktree,
        id = escalation.id,
        decision = decision,
        note = note,
        has_ui = #api.nvim_list_uis() > 0,
      }, function(result)
        (result.is_warning and notice.warn or notice.show)(result.notice)
      end)
    end
  end
  local here = M.at_cursor()
  local candidates = #here > 0 and here or open
  if #candidates == 0 and #elsewhere > 0 then
    notice.error("Nothing waits in this worktree. Decide for another one in :PairEscalations.")
  elseif #candidates == 0 then
    notice.error("Nothing waits for your decision. :PairDecisions lists past ones.")
  elseif #candidates == 1 then
    send(candidates[1])
  else
    vim.ui.select(candidates, {
      prompt = ("Which one do you %s?"):format(decision),
      format_item = function(escalation)
        return escalation.id
          .. "  "
          .. require("crossagent.ui.text").fit(escalation.question, vim.o.columns - 12)
      end,
    }, send)
  end
end

return M
