--- A floating list with its keys in the border, and optionally a preview under it.
local scratch_buffer = require("crossagent.scratch_buffer")

local api = vim.api

---@class crossagent.Key
---@field [1] string
---@field [2] string What it does, in a word.
---@field [3] fun(item: any, popup: crossagent.Popup) Gets the item on the cursor's line, if there is one.

---@class crossagent.PopupOptions
---@field title string
---@field keys crossagent.Key[]
---@field render fun(width: integer): crossagent.Line[], table<integer, any>? The lines, and each line's item.
---@field below? integer Open under this line of the current window, not in the middle of the screen.
---@field preview? boolean

---@class crossagent.Popup
---@field buf integer
---@field win integer
---@field preview? { buf: integer, win: integer }
---@field private options crossagent.PopupOptions
---@field private parent integer
---@field private items table<integer, any>
local Popup = {}
Popup.__index = Popup

local MAX_WIDTH, PREVIEW_WIDTH, PREVIEW_HEIGHT = 110, 160, 26

---@param buf integer
---@param enter boolean
---@return integer win
local function float(buf, enter)
  local config = { relative = "editor", row = 0, col = 0, width = 1, height = 1 }
  local win = api.nvim_open_win(
    buf,
    enter,
    vim.tbl_extend("error", config, { style = "minimal", border = "rounded", focusable = enter })
  )
  vim.wo[win].winfixbuf = true
  vim.wo[win][0].wrap = false
  vim.wo[win][0].foldenable = false
  vim.wo[win][0].winhighlight = "NormalFloat:Normal,FloatBorder:CrossagentMuted"
  return win
end

---@param options crossagent.PopupOptions
---@return crossagent.Popup
function Popup.open(options)
  local self = setmetatable({ options = options, parent = api.nvim_get_current_win(), items = {} }, Popup)
  self.buf = scratch_buffer.create()
  self.win = float(self.buf, true)
  if options.preview then
    local buf = scratch_buffer.create()
    self.preview = { buf = buf, win = float(buf, false) }
  end
  local function close()
    self:close()
  end
  table.insert(options.keys, { "q", "close", close })
  vim.keymap.set("n", "<Esc>", close, { buffer = self.buf, nowait = true, desc = "close" })
  for _, key in ipairs(options.keys) do
    vim.keymap.set("n", key[1], function()
      key[3](self:item(), self)
    end, { buffer = self.buf, nowait = true, desc = key[2] })
  end
  api.nvim_create_autocmd("WinLeave", { buffer = self.buf, callback = vim.schedule_wrap(close) })
  api.nvim_create_autocmd("VimResized", {
    buffer = self.buf,
    callback = function()
      self:draw()
    end,
  })
  self:draw()
  return self
end

---@return boolean
function Popup:is_open()
  return api.nvim_win_is_valid(self.win)
end

function Popup:close()
  for _, win in ipairs({ self.win, self.preview and self.preview.win }) do
    if api.nvim_win_is_valid(win) then
      api.nvim_win_close(win, true)
    end
  end
end

---@return any
function Popup:item()
  return self:is_open() and self.items[api.nvim_win_get_cursor(self.win)[1]] or nil
end

---@private
---@return crossagent.Line
function Popup:footer()
  local footer = {}
  for _, key in ipairs(self.options.keys) do
    table.insert(footer, { " " .. key[1]:gsub("<CR>", "Enter"), "CrossagentKey" })
    table.insert(footer, { " " .. key[2] .. " ", "CrossagentMuted" })
  end
  return footer
end

function Popup:draw()
  if not self:is_open() then
    return
  end
  local below = api.nvim_win_is_valid(self.parent) and self.options.below
  local columns = below and api.nvim_win_get_width(self.parent) or vim.o.columns
  local width, room =
    math.max(20, math.min(columns - 2, self.preview and PREVIEW_WIDTH or MAX_WIDTH)),
    math.max(4, vim.o.lines - 6)
  local lines, items = self.options.render(width - 2)
  self.items = items or {}
  scratch_buffer.draw(
    self.buf,
    vim.tbl_map(function(line)
      return { { " " }, unpack(line) }
    end, lines)
  )
  api.nvim_win_set_width(self.win, width)
  local height =
    math.min(api.nvim_win_text_height(self.win, {}).all, self.preview and math.floor(room / 2) or room)
  local total = self.preview and math.min(room, height + PREVIEW_HEIGHT) or height
  local row, col = math.floor((room - total) / 2) + 1, math.floor((vim.o.columns - width) / 2) - 1
  if below then
    row = math.min(vim.fn.screenpos(self.parent, below, 1).row, room + 2 - height)
    col = api.nvim_win_get_position(self.parent)[2]
  end
  local place = { relative = "editor", row = row, col = col, width = width, height = height }
  local frame = { title = " " .. self.options.title .. " ", footer = self:footer(), footer_pos = "right" }
  api.nvim_win_set_config(self.win, vim.tbl_extend("error", place, frame))
  if self.preview then
    place.row, place.height = row + height + 2, math.max(1, total - height - 2)
    api.nvim_win_set_config(self.preview.win, place)
  end
end

return Popup
