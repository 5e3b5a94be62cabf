-- Runs on Halo and Frame, from memory. protocol.py describes the messages.
-- It is called with whether this is Halo, and whether the host has LC3.
local halo, lc3 = ...
local bluetooth, camera, display = frame.bluetooth, frame.camera, frame.display
local room = math.min(bluetooth.max_length() - 3, 240) // 2 * 2
local sound_size = lc3 and math.min(room // 40 * 40, 160) or room
local TICK = 0.02
local inbox, last_number = {}, nil
local listening, audio, audio_count = false, '', 0
local shot, camera_idle, host_idle, text = nil, nil, 0, ''

local function send(message)
  while bluetooth.is_connected() do
    local sent, why = pcall(bluetooth.send, message)
    if sent then return end
    -- Anything but a full radio is the host's interrupt, or the end of the link.
    why = tostring(why)
    if not (why:find('busy') or why:find('failed')) then error(why) end
    frame.sleep(0.005)
  end
end

local function listen()
  local format = { sample_rate = 8000, bit_depth = 16 }
  if lc3 then format = { encoder = 'lc3', sample_rate = 16000, bitrate = 32000, duration = 1000 } end
  if halo then format.aec, format.voice = true, true end
  if not pcall(frame.microphone.start, format) then -- Frame's outlives the program that started it
    frame.microphone.stop()
    frame.sleep(0.1)
    frame.microphone.start(format)
  end
  listening = true
end

local function rest()
  if listening then frame.microphone.stop() end
  listening, audio = false, ''
end

local function pass_sound()
  while listening do
    audio = audio .. (frame.microphone.read(sound_size) or '')
    if #audio < sound_size then return end
    send(string.pack('<c1I2', 'm', audio_count) .. audio:sub(1, sound_size))
    audio, audio_count = audio:sub(sound_size + 1), (audio_count + 1) & 0xffff
  end
end

-- A coroutine, so that audio goes on. It yields a message to send, or nothing to wait a tick.
local function shoot()
  local function wait(ticks) for _ = 1, ticks do coroutine.yield() end end
  local cold = not camera_idle
  camera_idle = 0
  camera.power_save(false)
  if not halo then
    for _ = 1, cold and 10 or 1 do
      camera.auto({})
      wait(5)
    end
  end
  camera.capture({ resolution = 640, quality = 'MEDIUM' })
  coroutine.yield('s')
  for tries = 1, 60 do
    wait(5) -- first, because Halo calls its last photo ready until it has begun the next
    if camera.image_ready() then break end
    if tries == 60 then error('no photo came') end
  end
  for index = 0, 0xfffe do
    local chunk = camera.read(room)
    if not chunk then break end
    coroutine.yield(string.pack('<c1I2', 'p', index) .. chunk)
  end
  return 'p\xff\xff'
end

local function pass_photo()
  if not shot then return false end
  local going, message = coroutine.resume(shot)
  if not going then message = ('e' .. tostring(message)):sub(1, room) end
  if coroutine.status(shot) == 'dead' then shot = nil end
  camera_idle = 0
  if message then send(message) end
  return message
end

local function draw(lines)
  local row = 0
  if halo then
    display.power_save(false)
    display.clear(0)
  end
  for line in (lines .. '\n'):gmatch('(.-)\n') do
    if halo then
      display.text(line .. ' ', 33, 47 + row * 14, 0xffffff)
    else
      display.text(line .. ' ', 1, 1 + row * 50)
    end
    row = row + 1
  end
  if not halo then display.show() elseif lines == '' then display.power_save(true) end
end

local commands = {
  m = listen,
  r = rest,
  p = function() shot = coroutine.create(shoot) end,
  t = function(piece) text = text .. piece end,
  d = function(piece)
    local lines = text .. piece
    text = ''
    draw(lines)
  end,
}

local function handle(command)
  local number, name = command:sub(1, 1), command:sub(2, 2)
  if number ~= last_number and commands[name] then commands[name](command:sub(3)) end
  last_number, host_idle = number, 0
  send('a' .. number .. string.char(math.floor(frame.battery_level())))
  return name ~= 'q'
end

local function serve()
  -- Callbacks break in between any two instructions, so they only leave a note.
  local gestures = {}
  local function note(gesture) return function() gestures[#gestures + 1] = gesture end end
  bluetooth.receive_callback(function(command) inbox[#inbox + 1] = command end)
  frame.imu.tap_callback(function(kind)
    if kind ~= 'triple' then note(kind == 'double' and 'g2' or 'g1')() end
  end)
  if halo then
    frame.button.single(note('g1'))
    frame.button.double(note('g2'))
    frame.speaker.start({ encoder = lc3 and 'lc3' or 'pcm', sample_rate = lc3 and 16000 or 8000,
      bitrate = 32000, duration = 1000, volume = 80 })
  end
  print('serving')
  -- A host that was killed leaves its link up, and must not leave the microphone on.
  while bluetooth.is_connected() and host_idle < 30 do
    if inbox[1] and not handle(table.remove(inbox, 1)) then return end
    if gestures[1] then send(table.remove(gestures, 1)) end
    pass_sound()
    if not pass_photo() then
      frame.sleep(TICK)
      host_idle, camera_idle = host_idle + TICK, camera_idle and camera_idle + TICK
      if camera_idle and camera_idle > 5 then
        camera_idle = nil
        pcall(camera.power_save, true)
      end
    end
  end
end

local served, why = pcall(serve)
bluetooth.receive_callback(nil)
rest()
if halo then frame.speaker.stop() end
pcall(camera.power_save, halo) -- as each is after a restart, which is what its own app expects
pcall(draw, '')
print(served and 'ended' or 'failed: ' .. tostring(why):sub(1, 150))
