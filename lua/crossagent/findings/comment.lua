--- Runs :PairComment, with which the user makes a finding of their own, or edits one.
local findings = require("crossagent.findings")
local host = require("crossagent.host")
local notice = require("crossagent.ui.notice")

local api = vim.api

local M = {}

---@class crossagent.CommentSubject What a comment is on. It has a selection, a file, a topic or an id.
---@field cwd string
---@field label string It names the subject in the window bar.
---@field selection? crossagent.Selection
---@field topic? string The topic of a plan.
---@field quote? string The selected words of that plan.
---@field changed? table The `shown` of a file in :PairChanges, which may have no selection.
---@field removed? crossagent.Span The lines of its old side that are meant.
---@field id? string The comment that is edited.

local HEIGHT = 8
local SAVE_TIMEOUT_MS = 90000 -- The first save may have to compile the patterns that find secrets.

-- Text that was typed and not saved: by the comment that it edits, or under NEW. It is offered again.
local drafts = {} ---@type table<string, string[]>
local NEW = "new"

local namespace = api.nvim_create_namespace("crossagent.comment")

---@param subject crossagent.CommentSubject
---@return string[] drafts The latest is last.
local function drafts_for(subject)
  local key = subject.id and subject.id .. " " .. subject.cwd or NEW
  drafts[key] = drafts[key] or {}
  return drafts[key]
end

--- Have the host store a comment, and show how that went.
---@param subject crossagent.CommentSubject
---@param text string
---@param on_end fun(is_saved: boolean)
local function save(subject, text, on_end)
  local arguments = { cwd = subject.cwd, subject = subject, text = text, has_ui = #api.nvim_list_uis() > 0 }
  host.call("comment", arguments, function(message)
    notice.show(message)
    on_end(true)
  end, function(failure)
    notice.error(failure.message)
    on_end(false)
  end)
end

--- Add a `suggestion` block that holds the commented lines, and put the cursor in it.
---@param selection crossagent.Selection
local function add_suggestion(selection)
  local lines = vim.list_slice(vim.split(selection.buffer_text, "\n"), selection.line, selection.end_line)
  local fence = "```"
  while table.concat(lines, "\n"):find(fence, 1, true) do
    fence = fence .. "`"
  end
  local last = api.nvim_buf_line_count(0)
  api.nvim_buf_set_lines(
    0,
    last,
    last,
    true,
    vim.iter({ fence .. "suggestion", lines, fence }):flatten():totable()
  )
  api.nvim_win_set_cursor(0, { last + 2, 0 })
  vim.cmd("normal! ^")
end

--- Highlight the commented lines while a comment's buffer is open, and let it suggest others in their place.
---@param buf integer
---@param selection crossagent.Selection
local function tie_to_code(buf, selection)
  local code = selection.buffer
  local lines = { end_row = selection.end_line, hl_group = "CrossagentLines", hl_eol = true, strict = false }
  local mark = api.nvim_buf_set_extmark(code, namespace, selection.line - 1, 0, lines)
  api.nvim_create_autocmd("BufUnload", {
    buffer = buf,
    callback = function()
      pcall(api.nvim_buf_del_extmark, code, namespace, mark) -- Its buffer may be gone.
    end,
  })
  for _, option in ipairs({ "expandtab", "shiftwidth", "tabstop", "softtabstop" }) do
    vim.bo[buf][option] = vim.bo[code][option]
  end
  vim.keymap.set("n", "gs", function()
    add_suggestion(selection)
  end, { buffer = buf, desc = "add a suggestion block with the commented lines" })
end

---@param subject crossagent.CommentSubject
---@return string
local function window_bar(subject)
  local keys = { { ":w", "save" }, { ":q!", "close" }, subject.selection and { "gs", "suggest" } or nil }
  local hints = vim.tbl_map(function(key)
    return ("%%#CrossagentKey# %s%%#CrossagentMuted# %s "):format(key[1], key[2])
  end, keys)
  local label = vim.fn.strtrans(subject.label):gsub("%%", "%%%%")
  return "%#CrossagentTitle# Comment %#CrossagentPlace#%<" .. label .. " %=" .. table.concat(hints)
end

--- Open a buffer in which to write a comment. Writing the buffer saves the comment.
---@param subject crossagent.CommentSubject
---@param saved_text string
local function open_buffer(subject, saved_text)
  local previous_win = api.nvim_get_current_win()
  vim.cmd(("botright %dsplit"):format(HEIGHT))
  local buf = api.nvim_create_buf(false, true)
  require("crossagent.ui.scratch_buffer").name(buf, buf .. "/comment")
  vim.bo[buf].buftype = "acwrite"
  vim.bo[buf].bufhidden = "wipe"
  vim.b[buf].crossagent_worktree = subject.cwd
  require("crossagent.ui.markdown").show(buf, window_bar(subject))
  for _, option in ipairs({ "diff", "scrollbind", "cursorbind" }) do -- A split takes these from a diff's window.
    vim.wo[0][0][option] = false
  end
  vim.wo[0][0].winfixheight = true
  if subject.selection then
    tie_to_code(buf, subject.selection)
  end
  local draft = table.remove(drafts_for(subject))
  api.nvim_buf_set_lines(buf, 0, -1, true, vim.split(draft or saved_text, "\n"))
  vim.bo[buf].modified = draft ~= nil
  if draft then
    notice.show("this is the text that you had not saved")
  elseif saved_text == "" then
    vim.cmd.startinsert()
  end

  local function text()
    return vim.trim(table.concat(api.nvim_buf_get_lines(buf, 0, -1, true), "\n"))
  end
  local function close_if_saved()
    if api.nvim_buf_is_valid(buf) and not vim.bo[buf].modified then
      api.nvim_buf_delete(buf, { force = true })
    end
  end
  local function on(events, callback)
    api.nvim_create_autocmd(events, { buffer = buf, callback = callback })
  end
  local is_focused = true
  on({ "WinEnter", "WinLeave" }, function(event)
    is_focused = event.event == "WinEnter"
  end)
  on("BufWriteCmd", function()
    if not is_focused then -- A :wall in another window must not save half a comment.
      return
    end
    local written = text()
    local has_ended = false
    save(subject, written, function(is_saved)
      has_ended = true
      if is_saved and api.nvim_buf_is_loaded(buf) and text() == written then
        saved_text = written
        vim.bo[buf].modified = false
      end
    end)
    vim.wait(SAVE_TIMEOUT_MS, function() -- Else :wqa would quit before the comment is stored.
      return has_ended
    end)
    vim.schedule(close_if_saved) -- Only now: a :wq must still find the window, and closes it itself.
  end)
  on("BufUnload", function()
    if text() ~= saved_text and text() ~= "" then
      table.insert(drafts_for(subject), text())
    end
  end)
  on("WinLeave", function() -- If the window is closing, Neovim gives the focus to the nearest one.
    local win = api.nvim_get_current_win()
    api.nvim_create_autocmd("WinEnter", {
      once = true,
      nested = true,
      callback = function()
        if not api.nvim_win_is_valid(win) then
          pcall(api.nvim_set_current_win, previous_win) -- It may have been closed.
        end
      end,
    })
  end)
end

--- Save a comment with this text. With no text, open a buffer for it.
---@param subject crossagent.CommentSubject
---@param text? string
---@param saved_text? string What the comment says so far, if it is edited.
function M.write(subject, text, saved_text)
  if not text then
    return open_buffer(subject, saved_text or "")
  end
  save(subject, text, function(is_saved)
    if not is_saved then
      table.insert(drafts_for(subject), text)
    end
  end)
end

--- Comment on the selected lines of the current buffer, which shows code or a plan's review.
---@param selected? crossagent.Selection The default is the cursor's line, or all of a plan.
---@param text? string
function M.add(selected, text)
  local selection = selected
    or require("crossagent.requests.selection").lines(vim.fn.line("."), vim.fn.line("."))
  local cwd = require("crossagent.worktree").of()
  if vim.b.crossagent_changes then
    return require("crossagent.changes.comment").add(selection, text)
  elseif vim.bo.filetype == "crossagent" then
    local page = require("crossagent.review").visible_page()
    if not (page and page.is_plan) then
      return notice.error("This review is not of a plan. Comment on its code, in the file.")
    end
    local quote = selected and selected.text or ""
    return M.write({ cwd = cwd, label = "on the plan", topic = page.topic, quote = quote }, text)
  elseif selection.name == "" or findings.is_list() or require("crossagent.review.text").is_reviewed(0) then
    return notice.error("This buffer is no file of this branch. Comment in the file itself.")
  end
  local lines = selection.line .. (selection.end_line > selection.line and "-" .. selection.end_line or "")
  local label = vim.fn.fnamemodify(selection.name, selection.is_file and ":." or ":t") .. ":" .. lines
  M.write({ cwd = cwd, label = label, selection = selection }, text)
end

---@param finding crossagent.Finding
---@param text? string
function M.edit_one(finding, text)
  local label = vim.trim(finding.id .. " " .. finding.location)
  M.write({ cwd = finding.worktree, label = label, id = finding.id }, text, finding.comment_text)
end

--- Edit the user's comment at the cursor.
---@param text? string
function M.edit(text)
  local own = vim.tbl_filter(function(finding)
    return finding.comment_text ~= nil
  end, findings.here())
  if #own == 0 then
    return notice.error("No comment of yours is at the cursor. :PairComment, with no !, makes one.")
  end
  findings.choose(own, function(finding)
    M.edit_one(finding, text)
  end)
end

return M
